export const FORMAT_VERSION = 1;
export const RECORD_FILE = 'record.ndjson';
