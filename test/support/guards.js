/** What stands before a server: certificates, nginx and a CONNECT proxy, all real. */
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { background, findProgram, freePort, needs, read, tempFile, tempPath } from './harness.js';

export const skipWithout = (...names) => needs(names.every(findProgram), names.join(' and '));

/** An authority, a client certificate from it, and one from nobody. */
export function clientCertificates() {
  const folder = tempPath('certificates');
  mkdirSync(folder);
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'pipe' });
  const make = (name, more = '') => {
    const key = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';
    openssl(`req -x509 ${key} -subj /CN=${name} -keyout ${name}.key -out ${name}.pem${more}`);
    return { cert: join(folder, `${name}.pem`), key: join(folder, `${name}.key`) };
  };
  const authority = make('authority').cert;
  const good = make('good', ' -CA authority.pem -CAkey authority.key');
  openssl('pkey -in good.key -aes256 -passout pass:open-sesame -out locked.key');
  openssl('pkcs12 -export -in good.pem -inkey good.key -passout pass: -out good.p12');
  return {
    authority,
    good,
    stranger: make('stranger'),
    both: tempFile('both.pem', read(good.key) + read(good.cert)),
    locked: join(folder, 'locked.key'),
    binary: join(folder, 'good.p12'),
  };
}

/** nginx, which ends TLS and asks for a certificate. With a `login` service, it sends strangers there. */
export async function startNginx(t, upstream, { cert, key, clients }, login) {
  const [port, folder] = [await freePort(), tempPath('nginx')];
  mkdirSync(folder);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${name};`,
  );
  const loginPages = `location ~ ^/(login|session)$ { proxy_pass ${login}; }`;
  const check = `auth_request /session; error_page 401 https://127.0.0.1:${port}/login;`;
  const config = tempFile(
    'nginx.conf',
    `daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
    http { access_log off; ${temporary.join(' ')}
      server { listen 127.0.0.1:${port} ssl; ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate ${cert}; ssl_certificate_key ${key}; ssl_client_certificate ${clients}; ssl_verify_client on;
        ${login ? loginPages : ''}
        location / { ${login ? check : ''} proxy_pass ${upstream}; proxy_http_version 1.1;
          proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection; } } }`,
  );
  await background(t, ['sh', '-c', `exec nginx -e stderr -p ${folder} -c ${config} 2>&1`], /getrlimit/);
  return `https://127.0.0.1:${port}`;
}

export const PROXY_PASSWORD = 'pr0xy-s3cret';

/** tinyproxy, with a login, for these ports alone. */
export async function startProxy(t, ...ports) {
  const port = await freePort();
  const lines = [`Port ${port}`, 'Listen 127.0.0.1', 'Timeout 60', `BasicAuth ann ${PROXY_PASSWORD}`];
  const config = tempFile(
    'tinyproxy.conf',
    [...lines, ...ports.map((each) => `ConnectPort ${each}`), ''].join('\n'),
  );
  const { output } = await background(t, ['tinyproxy', '-d', '-c', config], /Accepting connections/);
  return {
    bare: `127.0.0.1:${port}`,
    url: `http://ann:${PROXY_PASSWORD}@127.0.0.1:${port}`,
    tunnels: () => output().match(/: CONNECT /g)?.length ?? 0,
  };
}
