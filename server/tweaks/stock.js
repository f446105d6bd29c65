/** The server as shipped: the baseline that other tweaks are measured against. */
export default function stock() {}
