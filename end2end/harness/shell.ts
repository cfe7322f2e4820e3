// Runs a command line as a user would paste it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

export async function shell(command: string, env: Record<string, string> = {}) {
  const child = spawn("sh", ["-c", command], {
    env: { PATH: process.env.PATH, ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [output] = await Promise.all([text(child.stdout), once(child, "close")]);
  return { output, status: child.exitCode };
}
