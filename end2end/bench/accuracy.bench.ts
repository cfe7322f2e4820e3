// What Parapet and Wapiti find on a running target whose weaknesses are known.
//
//   BENCH_URL      the target, on loopback; without it this benchmark is skipped
//   BENCH_ANSWERS  a JSON file with a list of `Answer` or `Series`, such as wavsep.json
//   BENCH_ONLY     a regular expression that chooses start pages (default: all)
//   BENCH_DEPTH    the depth of Parapet's scans (default: standard)
//   BENCH_WAPITI   the path of Wapiti's program (default: only Parapet runs)

import { test } from "@playwright/test";

import { barePath, describeCost, parapet, wapiti, type Cost, type Scan } from "./scanners";
import { knownAnswers, targetUrl } from "./target";

/** Only a finding of this kind on this path counts for or against a tool. Other findings are ignored. */
interface Answer {
  /** The page to start a scan from. */
  index: string;
  /** The id of a check of Parapet's. */
  kind: string;
  path: string;
  /** False for a page that only looks weak. */
  vulnerable: boolean;
  /** False for a weakness that cannot be exploited on this installation. It is counted apart. */
  works?: boolean;
}

/** The pages beside an index whose names begin with `Case01`, `Case02` and so on. */
interface Series extends Omit<Answer, "path" | "works"> {
  cases: number;
  /** The numbers of those that do not work. */
  broken?: number[];
}

interface Result extends Cost {
  tool: string;
  reported: Answer[];
  trouble: string | undefined;
}

function isEntry(entry: unknown): entry is Answer | Series {
  const { index, kind, path, cases, vulnerable } = (entry ?? {}) as Record<string, unknown>;
  const hasPages = typeof path === "string" || typeof cases === "number";
  return typeof index === "string" && typeof kind === "string" && hasPages && typeof vulnerable === "boolean";
}

function answersOf(entry: Answer | Series): Answer[] {
  if ("path" in entry) return [entry];
  return Array.from({ length: entry.cases }, (_, at) => ({
    ...entry,
    path: `${entry.index}Case${String(at + 1).padStart(2, "0")}`,
    works: !entry.broken?.includes(at + 1),
  }));
}

const isAt = (answer: Answer, path: string) =>
  "cases" in answer ? path.startsWith(answer.path) : path === barePath(answer.path);
const isWeakness = (answer: Answer) => answer.vulnerable && answer.works !== false;
const isTrap = (answer: Answer) => !answer.vulnerable && answer.works !== false;
const isBroken = (answer: Answer) => answer.works === false;
const reportedBy = (tool: string, results: Result[]) =>
  new Set(results.flatMap((result) => (result.tool === tool ? result.reported : [])));

function judge(tool: string, answers: Answer[], { findings, trouble, ...cost }: Scan): Result {
  const reported = answers.filter((answer) =>
    findings.some(({ kind, path }) => kind === answer.kind && isAt(answer, path)),
  );
  return { ...cost, tool, reported, trouble };
}

/** One line for a tool. Requests and seconds are summed over its scans; memory is the greatest. */
function printScore(tool: string, answers: Answer[], results: Result[]): void {
  const [scans, reported] = [results.filter((result) => result.tool === tool), reportedBy(tool, results)];
  const share = (among: Answer[]) =>
    `${String(among.filter((answer) => reported.has(answer)).length)}/${String(among.length)}`;
  const [weaknesses, broken] = [answers.filter(isWeakness), answers.filter(isBroken)];
  const troubles = scans.flatMap((scan) => scan.trouble ?? []);
  const parts = [
    `found ${share(weaknesses)}`,
    `missed ${String(weaknesses.filter((answer) => !reported.has(answer)).length)}`,
    `false alarms ${share(answers.filter(isTrap))}`,
    ...(broken.length ? [`reported though not working ${share(broken)}`] : []),
    describeCost({
      requests: scans.reduce((sum, scan) => sum + scan.requests, 0),
      seconds: scans.reduce((sum, scan) => sum + scan.seconds, 0),
      megabytes: Math.max(...scans.map((scan) => scan.megabytes)),
    }),
    ...(troubles.length
      ? [`${String(troubles.length)} INCOMPLETE: ${[...new Set(troubles)].join(" ")}`]
      : []),
  ];
  console.log(`  ${tool}: ${parts.join(", ")}`);
}

/** Lists paths without the directory of their start page. */
function printPaths(label: string, answers: Answer[]): void {
  const names = answers.map(({ index, path }) => {
    const directory = index.replace(/[^/]*$/, "");
    return path.startsWith(directory) ? path.slice(directory.length) : path;
  });
  if (names.length) console.log(`    ${label}: ${names.join(" ")}`);
}

function foundOnlyByWapiti(results: Result[]): Answer[] {
  const ours = reportedBy("Parapet", results);
  return [...reportedBy("Wapiti", results)].filter((answer) => isWeakness(answer) && !ours.has(answer));
}

test("known weaknesses", async () => {
  test.skip(!process.env.BENCH_URL, "BENCH_URL names no target");
  test.setTimeout(0);
  const { BENCH_ONLY: only = "", BENCH_WAPITI: program } = process.env;
  const tools = new Map<string, (start: URL) => Promise<Scan>>([["Parapet", parapet]]);
  if (program) tools.set("Wapiti", (start) => wapiti(program, start));
  const chosen = knownAnswers(isEntry)
    .flatMap(answersOf)
    .filter(({ index }) => new RegExp(only).test(index));
  if (!chosen.length) throw new Error("No start page is in BENCH_ANSWERS and matches BENCH_ONLY");

  const all: Result[] = [];
  for (const [index, start] of new Map(chosen.map(({ index }) => [index, targetUrl(index)]))) {
    console.log(index);
    const answers = chosen.filter((answer) => answer.index === index);
    const results: Result[] = [];
    for (const [tool, scan] of tools) {
      const result = judge(tool, answers, await scan(start));
      const missed = answers.filter((answer) => isWeakness(answer) && !result.reported.includes(answer));
      printScore(tool, answers, [result]);
      printPaths("missed", missed);
      printPaths("false alarms", result.reported.filter(isTrap));
      results.push(result);
    }
    printPaths("found by Wapiti and not by Parapet", foundOnlyByWapiti(results));
    all.push(...results);
  }

  const kinds = new Set(chosen.map(({ kind }) => kind));
  console.log(`In total (${[...kinds].join(", ")})`);
  for (const tool of tools.keys()) printScore(tool, chosen, all);
  if (program) console.log(`  found by Wapiti and not by Parapet: ${String(foundOnlyByWapiti(all).length)}`);
});
