// Timing, memory and the line that a benchmark prints.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** What `step` gave, and the milliseconds that it took. */
export async function timed<T>(step: () => Promise<T>): Promise<[T, number]> {
  const start = performance.now();
  const result = await step();
  return [result, performance.now() - start];
}

export function residentMegabytes(pid: number): number {
  return (Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) * 1024) / 1e6;
}

/** Only Linux says. */
function statusMegabytes(pid: number, field: string): number {
  const status = readFileSync(`/proc/${String(pid)}/status`, "utf8");
  return (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

/** The most that a process has held so far. */
export const peakMegabytes = (pid: number): number => statusMegabytes(pid, "VmHWM");

/** What it holds beside the mapped pages of its program. */
export const ownMegabytes = (pid: number): number => statusMegabytes(pid, "RssAnon");

export function percentile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1] ?? NaN;
}

/** Such as `median 2.0, p99 9.5, most 12.1, n=5000`. */
export function spread(samples: number[]): string {
  const at = (share: number) => percentile(samples, share).toFixed(1);
  return `median ${at(0.5)}, p99 ${at(0.99)}, most ${at(1)}, n=${String(samples.length)}`;
}

/** Samples by name, printed as their median and range. */
export class Figures {
  private readonly samples = new Map<string, number[]>();

  add(name: string, sample: number): void {
    this.samples.set(name, [...(this.samples.get(name) ?? []), sample]);
  }

  print(): void {
    for (const [name, samples] of this.samples) {
      const sorted = samples.toSorted((a, b) => a - b).map((sample) => sample.toFixed(1));
      const [median, least, most] = [sorted[sorted.length >> 1], sorted[0], sorted.at(-1)].map(String);
      console.log(
        `${name}: median ${String(median)}, ${String(least)} to ${String(most)}, n=${String(sorted.length)}`,
      );
    }
  }
}
