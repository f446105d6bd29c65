import { createRequire } from 'node:module';
import { GlobalFonts, createCanvas } from '@napi-rs/canvas';
import { Chart, registerables } from 'chart.js';
import { chartConfig } from './chart-config.js';

const require = createRequire(import.meta.url);
const [WIDTH, HEIGHT] = [1280, 720];
const FONT = 'signalbench sans';

// The font comes with us, or a machine that has none would draw charts without text.
GlobalFonts.registerFromPath(require.resolve('dejavu-fonts-ttf/ttf/DejaVuSans.ttf'), FONT);
Chart.register(...registerables);
Chart.defaults.font.family = `"${FONT}"`;

/** @type {import('chart.js').Plugin} */
const whiteBackground = {
  id: 'whiteBackground',
  beforeDraw({ ctx }) {
    ctx.fillStyle = '#fff';
    ctx.fillRect(0, 0, WIDTH, HEIGHT);
  },
};

/** @param {import('../document/chart-specs.js').ChartSpec} spec */
export async function drawPng(spec) {
  if (spec.boxes) {
    const { BoxAndWiskers, BoxPlotController } = await import('@sgratzl/chartjs-chart-boxplot');
    Chart.register(BoxAndWiskers, BoxPlotController);
  }
  const canvas = createCanvas(WIDTH, HEIGHT);
  const config = chartConfig(spec, {
    isDark: false,
    fontSize: (spec.series ?? spec.boxes ?? spec.bars ?? []).length > 8 ? 16 : 20,
  });
  const chart = new Chart(/** @type {any} */ (canvas), {
    ...config,
    options: { ...config.options, responsive: false },
    plugins: [whiteBackground, ...(config.plugins ?? [])],
  });
  const png = await canvas.encode('png');
  chart.destroy();
  return png;
}
