// Replaces the functions of Node that would reach outside, so that a call is stopped there.
// Node's own permission model cannot serve: before Node 25 it leaves the network open and shuts out the inspector.
import childProcess from 'node:child_process';
import dgram from 'node:dgram';
import dns from 'node:dns';
import fs from 'node:fs';
import net from 'node:net';
import v8 from 'node:v8';
import threads from 'node:worker_threads';

const WRITES = 'writes a file';
const CONNECTS = 'opens a socket';
const FILE_WRITERS = `appendFile chmod chown copyFile cp fchmod fchown ftruncate futimes lchmod lchown link lutimes mkdir
  mkdtemp mkdtempDisposable rename rm rmdir symlink truncate unlink utimes writeFile createWriteStream`.split(/\s+/);
const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND } = fs.constants;

function isForWriting(flags) {
  if (typeof flags === 'number') return Boolean(flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC | O_APPEND));
  return typeof flags === 'string' && /[wa+]/.test(flags);
}

/** Makes file writes, sockets and processes throw. `onStop` gets what the call was about to do. */
export function stopOutsideEffects(onStop) {
  function stop(effect) {
    onStop(effect);
    throw Object.assign(new Error(`It ${effect}, which BehaviorDiff does not allow.`), { code: 'ERR_ACCESS_DENIED' });
  }

  function forbid(holder, names, effect, applies = () => true) {
    for (const name of names.filter((one) => typeof holder?.[one] === 'function')) {
      holder[name] = new Proxy(holder[name], {
        apply: (target, self, given) => (applies(...given) ? stop(effect) : Reflect.apply(target, self, given)),
        construct: (target, given, kind) => (applies(...given) ? stop(effect) : Reflect.construct(target, given, kind)),
      });
    }
  }

  for (const holder of [fs, fs.promises]) {
    forbid(holder, FILE_WRITERS.flatMap((name) => [name, `${name}Sync`]), WRITES);
    forbid(holder, ['open', 'openSync'], WRITES, (_, flags) => isForWriting(flags));
    forbid(holder, ['readFile', 'readFileSync'], WRITES, (_, options) => isForWriting(options?.flag));
  }
  forbid(v8, ['writeHeapSnapshot'], WRITES);
  forbid(process.report, ['writeReport'], WRITES);
  forbid(process, ['chdir'], WRITES);
  const sqlite = process.getBuiltinModule?.('node:sqlite');
  forbid(sqlite, ['DatabaseSync'], WRITES, (path) => path !== ':memory:');
  forbid(sqlite, ['backup'], WRITES);

  forbid(net.Socket.prototype, ['connect'], CONNECTS);
  forbid(net.Server.prototype, ['listen'], CONNECTS);
  forbid(dgram.Socket.prototype, ['bind', 'connect', 'send'], CONNECTS);
  for (const holder of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
    forbid(holder, Object.getOwnPropertyNames(holder).filter((name) => /^(lookup|resolve|reverse)/.test(name)), CONNECTS);
  }
  globalThis.fetch = async () => stop(CONNECTS);

  forbid(childProcess.ChildProcess.prototype, ['spawn'], 'starts a process');
  forbid(childProcess, ['spawnSync', 'execSync', 'execFileSync'], 'starts a process');
  forbid(process, ['execve'], 'starts a process');
  forbid(process, ['kill', '_kill'], 'signals a process');
  forbid(threads, ['Worker'], 'starts a thread');
}
