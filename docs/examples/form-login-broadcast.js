export * from 'signalbench/scenarios/broadcast';
export { default } from 'signalbench/scenarios/broadcast';
export { beforeConnect } from './form-login.js';
