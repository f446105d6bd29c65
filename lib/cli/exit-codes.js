export const EXIT = {
  passed: 0,
  failed: 1,
  usage: 2,
  thresholdFailed: 99,
  SIGHUP: 129,
  SIGINT: 130,
  SIGTERM: 143,
};
