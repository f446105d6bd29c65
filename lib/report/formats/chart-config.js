/** The look of a chart. The PNGs use this, and report.html carries its source, so it refers to nothing outside. */

/**
 * @param {import('../document/chart-specs.js').ChartSpec} spec
 * @param {{ isDark: boolean, fontSize: number }} look
 * @returns {any} a Chart.js configuration
 */
export function chartConfig(spec, { isDark, fontSize }) {
  // Okabe and Ito's colours stay apart for colour-blind readers. Past seven, the line's pattern changes too.
  const colours = [
    isDark ? '#4aa3df' : '#0072b2',
    '#d55e00',
    '#009e73',
    '#cc79a7',
    '#e69f00',
    isDark ? '#f0e442' : '#56b4e9',
    isDark ? '#ffffff' : '#000000',
  ];
  const patterns = [[], [3, 1.5], [0.8, 1.2], [4, 1.2, 0.8, 1.2]];
  const [ink, faint, grid] = isDark ? ['#e6e6e6', '#a0a0a0', '#33383f'] : ['#1d2125', '#666c72', '#e4e6e8'];
  const width = fontSize / 6;
  const font = { size: fontSize };
  const colourOf = (/** @type {number} */ index) => colours[index % colours.length];
  const axis = (/** @type {string} */ text) => ({
    title: { display: Boolean(text), text, color: ink, font },
    ticks: { color: faint, font, maxRotation: 0, autoSkipPadding: fontSize },
    grid: { color: grid },
    border: { color: grid },
    beginAtZero: true,
  });
  const { series = [], boxes, bars, xNames, xMax, online, stageEnds, marks, longestGap } = spec;
  const isEmpty = !boxes && !bars && series.every(({ points }) => points.length === 0);
  /** @type {any} */
  const options = {
    animation: false,
    locale: 'en-US',
    maintainAspectRatio: false,
    layout: { padding: fontSize * 0.7 },
    interaction: { mode: 'nearest', intersect: false },
    scales: {
      x: { ...axis(spec.x), type: 'linear', max: xMax, display: !isEmpty },
      y: { ...axis(spec.y), display: !isEmpty },
    },
    plugins: {
      title: {
        display: true,
        text: spec.title,
        color: ink,
        align: 'start',
        padding: { bottom: fontSize },
        font: { size: fontSize * 1.3, weight: 'bold' },
      },
      subtitle: { display: isEmpty, text: spec.whenEmpty, color: faint, align: 'start', font },
      legend: {
        display: !boxes && !bars,
        position: 'bottom',
        labels: {
          sort: (/** @type {any} */ a, /** @type {any} */ b) => a.datasetIndex - b.datasetIndex,
          color: ink,
          font,
          boxHeight: 0,
          boxWidth: fontSize * 2.2,
        },
      },
    },
  };

  const number = new Intl.NumberFormat('en-US', {
    maximumSignificantDigits: 3,
    roundingPriority: 'morePrecision',
    maximumFractionDigits: 0,
  });
  /** @type {(value: number, title: string) => string} an axis has its unit in brackets, or is named after it */
  const withUnit = (value, title) =>
    `${number.format(value)} ${/\((.*)\)$/.exec(title)?.[1] ?? title.toLowerCase()}`.replace(' %', '%');
  /** @type {(callbacks: Record<string, (item: any) => string | string[]>) => void} */
  const tell = (callbacks) => void (options.plugins.tooltip = { displayColors: false, callbacks });

  if (bars) {
    const [along, across] = spec.y ? ['y', 'x'] : ['x', 'y'];
    options.scales[along].type = 'linear';
    Object.assign(options.scales[across], { type: 'category', grid: { display: false } });
    if (!spec.y) Object.assign(options.scales.y.ticks, { autoSkip: false, color: ink });
    // The nearest middle of a bar may be that of a shorter neighbour.
    options.interaction.axis = across;
    tell({
      title: ([{ dataIndex }]) => bars[dataIndex].label[0],
      label: ({ dataIndex }) => bars[dataIndex].label[1] ?? withUnit(bars[dataIndex].value, spec.y || spec.x),
    });
    const dataset = {
      label: spec.y || spec.x,
      data: bars.map(({ value }) => value),
      backgroundColor: bars.map(({ colour }) => colourOf(colour)),
      maxBarThickness: fontSize * 4,
      categoryPercentage: 1,
    };
    const labels = bars.map(({ label }) => (bars.length > 5 ? label.join(': ') : label));
    return { type: 'bar', data: { labels, datasets: [dataset] }, options: { ...options, indexAxis: across } };
  }
  if (boxes) {
    const borderColor = boxes.map(({ colour }) => colourOf(colour));
    const dataset = {
      label: spec.x,
      data: boxes.map(({ marks }) => marks),
      backgroundColor: borderColor.map((colour) => `${colour}55`),
      borderColor,
      borderWidth: width,
      maxBarThickness: fontSize * 3,
      outlierRadius: width * 1.3,
      outlierBackgroundColor: faint,
      outlierBorderColor: faint,
      meanRadius: 0,
    };
    options.interaction.axis = 'y';
    tell({
      label: ({ dataIndex }) =>
        Object.entries({ max: 'max', p75: 'q3', median: 'median', p25: 'q1', min: 'min' }).map(
          ([name, mark]) => `${name} ${withUnit(/** @type {any} */ (boxes[dataIndex].marks)[mark], spec.x)}`,
        ),
    });
    options.scales.y.ticks = Object.assign(options.scales.y.ticks, { autoSkip: false, color: ink });
    return {
      type: 'boxplot',
      data: { labels: boxes.map(({ label }) => label), datasets: [dataset] },
      options: { ...options, indexAxis: 'y' },
    };
  }
  /** @type {object[]} */
  const datasets = series.map(({ label, points, colour, isDashed, isArea, showsPoints }) => {
    const pattern =
      colour === undefined || isDashed
        ? [2, 2]
        : patterns[Math.floor(colour / colours.length) % patterns.length];
    const borderColor = colour === undefined ? faint : colourOf(colour);
    const hasDots = colour !== undefined && points.length < 15 && (series.length < 5 || points.length === 1);
    const gap = colour === undefined ? undefined : longestGap;
    /** @type {(at: number) => boolean} */
    const isAlone = (at) =>
      [points[at - 1], points[at + 1]].every(
        (near) => !near || Math.abs(near[0] - points[at][0]) > Number(gap),
      );
    return {
      label,
      spanGaps: gap,
      ...(xNames && { clip: false }),
      data: points.map(([x, y]) => ({ x, y })),
      borderColor,
      backgroundColor: borderColor,
      borderWidth: colour === undefined ? width * 0.7 : width,
      borderDash: pattern.map((length) => length * width * 1.5),
      borderJoinStyle: 'round',
      // A reference line goes on top, where a series that follows it exactly cannot hide it.
      order: colour === undefined ? 0 : 1,
      pointRadius:
        hasDots || showsPoints
          ? width * 1.5
          : gap
            ? points.map((_, at) => (isAlone(at) ? width * 1.5 : 0))
            : 0,
      ...(isArea && {
        fill: 'shape',
        backgroundColor: `${borderColor}30`,
        borderColor: `${borderColor}30`,
        order: 2,
      }),
    };
  });
  tell({
    title: ([{ parsed }]) => (spec.xTitles ?? xNames)?.[parsed.x] ?? withUnit(parsed.x, spec.x),
    label({ dataset: { label, yAxisID, fill, data }, parsed: { x, y } }) {
      if (fill !== 'shape') return `${label}: ${yAxisID ? number.format(y) : withUnit(y, spec.y)}`;
      const ends = data.flatMap((/** @type {any} */ point) => (point.x === x ? point.y : []));
      return `${label}: ${number.format(Math.min(...ends))} to ${withUnit(Math.max(...ends), spec.y)}`;
    },
  });
  for (const scale of spec.isLog ? [options.scales.x, options.scales.y] : []) {
    Object.assign(scale, { type: 'logarithmic', beginAtZero: false });
    scale.afterBuildTicks = (/** @type {{ ticks: { value: number }[] }} */ built) =>
      (built.ticks = built.ticks.filter(({ value }) =>
        /^[13]e/.test(Number(value.toPrecision(3)).toExponential()),
      ));
    scale.ticks.callback = (/** @type {number} */ value) => number.format(value);
  }
  if (xNames) {
    Object.assign(options.scales.x, { max: xNames.length - 1 });
    Object.assign(options.scales.x.ticks, {
      stepSize: 1,
      callback: (/** @type {number} */ at) => xNames[at],
    });
    options.plugins.legend.display = series.length > 1;
  }
  // With axes of one width, the same moment is at the same place in every chart over time.
  const afterFit = (/** @type {{ width: number }} */ scale) => (scale.width = fontSize * 5.2);
  if (xMax) options.scales.y.afterFit = afterFit;
  if (online) {
    const crowd = {
      ...axis('Clients online'),
      position: 'right',
      grace: '5%',
      grid: { display: false },
      afterFit,
    };
    options.scales.online = { ...crowd, ticks: { ...crowd.ticks, precision: 0 } };
    datasets.push({
      ...{ label: 'clients online', yAxisID: 'online', data: online.map(([x, y]) => ({ x, y })) },
      ...{ fill: true, backgroundColor: `${faint}22`, borderColor: `${faint}66`, borderWidth: width / 2 },
      ...{ pointRadius: 0, order: 2 },
    });
  }
  const stageMarks = {
    id: 'stageMarks',
    beforeDatasetsDraw(/** @type {any} */ { ctx, scales: { x }, chartArea: { top, height } }) {
      ctx.save();
      Object.assign(ctx, { fillStyle: faint, textAlign: 'center' });
      ctx.font = `${fontSize * 0.9}px ${x.chart.options.font.family}`;
      stageEnds?.forEach((end, at) => {
        const [left, right] = [stageEnds[at - 1] ?? 0, end].map((value) => x.getPixelForValue(value));
        ctx.fillRect(right, top, width / 2, height);
        const name = right - left > fontSize * 5 ? `stage ${at + 1}` : `${at + 1}`;
        if (right - left > fontSize * 1.5) ctx.fillText(name, (left + right) / 2, top - fontSize * 0.3);
      });
      for (const mark of marks ?? []) {
        const at = x.getPixelForValue(mark.x);
        ctx.fillRect(at, top, width / 2, height);
        ctx.textAlign = at > x.right - fontSize * 4 ? 'right' : 'center';
        ctx.fillText(mark.label, at, top - fontSize * 0.3);
      }
      ctx.restore();
    },
  };
  return { type: 'line', data: { datasets }, options, plugins: stageEnds || marks ? [stageMarks] : [] };
}
