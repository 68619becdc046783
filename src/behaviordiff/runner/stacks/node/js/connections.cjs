// Preloaded into each Node process of the base's build. It notes where the process connects to, a line each time.
"use strict";

const children = require("node:child_process");
const fs = require("node:fs");
const net = require("node:net");
const { isPackageManager } = require("../coverage/js/entry.cjs");

// Programs that are there to connect, and whose own connections cannot be seen from here.
const CLIENTS = /(?<![\w.-])(curl|wget|ssh|scp|rsync|gh|aws|psql|mysql|python3?|git (clone|fetch|pull))(?=\s|$)/;

function note(place) {
  try {
    fs.appendFileSync(process.env.BEHAVIORDIFF_CONNECTIONS, `${JSON.stringify(place)}\n`);
  } catch {
    // The build goes on. With no notes at all, it is not cached.
  }
}

if (!isPackageManager()) {
  note(null);
  const { connect } = net.Socket.prototype;
  net.Socket.prototype.connect = function (...values) {
    // net.connect passes its arguments on as one array.
    const [first, second] = Array.isArray(values[0]) ? values[0] : values;
    const { path, port, host } = typeof first === "object" ? { ...first } : isNaN(first) ? { path: first } : { port: first, host: second };
    note(path ? [String(path), null] : [(typeof host === "string" && host) || "localhost", Number(port)]);
    return connect.apply(this, values);
  };
  for (const name of ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync"]) {
    children[name] = new Proxy(children[name], {
      apply(start, self, values) {
        const client = CLIENTS.exec([values[0], ...(Array.isArray(values[1]) ? values[1] : [])].join(" "));
        if (client) note([client[0], 0]);
        return Reflect.apply(start, self, values);
      },
    });
  }
}
