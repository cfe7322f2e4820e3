// The gate's page: its policy, and its snippets run as a pipeline would run them.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";

import type { Page } from "@playwright/test";
import { parse } from "yaml";

import { card, fill, group, press, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { shell } from "../harness/shell";

async function snippet(page: Page, name: string, schema?: string): Promise<string> {
  await page.locator("summary", { hasText: name }).click();
  const text = (await page.getByRole("figure", { name }).locator("code").textContent()) ?? "";
  if (schema) {
    const file = test.info().outputPath(`${schema}.yml`);
    writeFileSync(file, schema === "github-workflows" ? `on: push\n${text}` : text);
    execFileSync("check-jsonschema", ["--builtin-schema", `vendor.${schema}`, file]);
  }
  return text;
}

test("each snippet gates a build, under the policy that the page sets", async ({ page, api, parapet }) => {
  test.slow();
  const scopes = ["scan:run", "reports:read"];
  const { key } = await api.rest<{ key: string }>("/orgs/1/api-keys", { name: "CI", scopes });
  const directory = test.info().outputPath("runner");
  mkdirSync(directory);
  const run = (script: string, env: Record<string, string>) =>
    shell(`set -e; cd '${directory}'\n${script}`, { PARAPET_API_KEY: key, ...env });
  await visit(page, "/triggers/ci-gate");

  const workflow = parse(await snippet(page, "GitHub Actions", "github-workflows")) as {
    jobs: { parapet: { steps: [{ run: string }] } };
  };
  const branch = `fix/"quoted" $(id)`;
  const failed = await run(workflow.jobs.parapet.steps[0].run, {
    GITHUB_SHA: "0a1b",
    GITHUB_HEAD_REF: branch,
    GITHUB_RUN_ID: "1",
    MATRIX_INDEX: "0",
  });
  expect(failed).toMatchObject({ status: 1, output: expect.stringContaining("at or above high") });
  expect(failed.output.trimEnd().split("\n").slice(-8).join("\n")).toMatch(
    /SQL injection.*\n {2}Reproduce: curl /,
  );
  expect(readFileSync(`${directory}/parapet.sarif`, "utf8")).toContain("sql-injection");

  const narrow = await api.rest<{ key: string }>("/orgs/1/api-keys", { name: "Runs", scopes: ["scan:run"] });
  const withoutReport = await run(workflow.jobs.parapet.steps[0].run, {
    PARAPET_API_KEY: narrow.key,
    GITHUB_SHA: "0a1c",
    GITHUB_HEAD_REF: branch,
    // Another leg of the same run, with a request that would be refused if it had the first leg's key.
    GITHUB_RUN_ID: "1",
    MATRIX_INDEX: "1",
  });
  expect(withoutReport).toMatchObject({
    status: 1,
    output: expect.stringMatching(/reports:read.*\nFAIL: /s),
  });
  expect(existsSync(`${directory}/parapet.sarif`)).toBe(false);

  const pipeline = parse(await snippet(page, "GitLab CI", "gitlab-ci")) as Record<
    "parapet" | "parapet-verdict",
    { script: [string] }
  >;
  const reported = await run(pipeline.parapet.script[0], { CI_COMMIT_SHA: "1b2c", CI_JOB_ID: "4" });
  expect(reported.status).toBe(0);
  expect(readFileSync(`${directory}/dast.json`, "utf8")).toContain("sql-injection");
  expect((await run(pipeline["parapet-verdict"].script[0], {})).status).toBe(1);

  await press(page, "Add a target");
  await fill(group(page, "Target 1"), { URL: parapet.shop });
  await group(page, "Target 1").getByLabel("Findings that count").selectOption("Only new ones");
  await press(page, "Save policy");
  await expect(page.getByText("Saved.")).toBeVisible();

  await run(pipeline.parapet.script[0], { CI_COMMIT_SHA: "2c3d", CI_JOB_ID: "2" });
  const passed = await run(pipeline["parapet-verdict"].script[0], {});
  expect(passed).toMatchObject({ status: 0, output: expect.stringContaining("known findings") });
  expect(readFileSync(`${directory}/junit.xml`, "utf8")).toContain("<testsuites");

  const plain = await snippet(page, "Plain curl");
  expect((await run(plain, {})).status).toBe(0);
  const refused = await run(plain, { PARAPET_API_KEY: "wrong" });
  expect(refused).toMatchObject({ status: 1, output: expect.stringContaining("Invalid API key") });

  await visit(page, "/triggers/ci-gate");
  await expect(card(page, "Verdicts").locator("tbody tr")).toContainText(["Pass", "2c3d", branch]);
  await expect(group(page, "Target 1").getByLabel("Findings that count")).toHaveValue("Only new ones");
});

test("a long playbook name keeps its menu within the form", async ({ page, api }) => {
  await api.createPlaybook({ name: "A playbook with a long name ".repeat(3) });
  for (const width of [375, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    await visit(page, "/triggers/ci-gate");
    const [menu, neighbour] = [
      page.getByRole("combobox", { name: "Playbook" }),
      page.getByRole("textbox", { name: "Description" }),
    ];
    await neighbour.scrollIntoViewIfNeeded();
    await expect(neighbour).toBeInViewport({ ratio: 1 });
    expect((await menu.boundingBox())?.width).toBe((await neighbour.boundingBox())?.width);
  }
});
