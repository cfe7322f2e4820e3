// The GraphQL IDE, which a browser gets from the API's own address.

import type { Page } from "@playwright/test";

import type { Api } from "../harness/api";
import { card, field, fill, follow, press } from "../harness/dashboard";
import { expect, signedIn, test } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";
import { expectUsableInEveryLook } from "../harness/usable";

const IDE = "/api/v1/graphql";

const query = (page: Page) => field(page, "Query");
const result = (page: Page) => card(page, "Result");
const state = (page: Page) => result(page).getByRole("status");
const errors = (page: Page) => result(page).getByRole("alert");
const schema = (page: Page) => card(page, "Schema");
const search = (page: Page) => page.getByRole("searchbox", { name: "Search the schema" });
const signIn = (page: Page) => page.getByRole("link", { name: "Sign in" });

async function open(page: Page): Promise<void> {
  await page.goto(IDE);
  await expect(search(page)).toBeEnabled();
}

async function run(page: Page, text: string, variables = ""): Promise<void> {
  await fill(page, { Query: text, Variables: variables });
  await press(page, "Run");
}

async function runExample(page: Page, title: string, variables?: object): Promise<void> {
  await press(page, title);
  if (variables) await field(page, "Variables").fill(JSON.stringify(variables));
  await press(page, "Run");
}

async function createKey(api: Api): Promise<string> {
  const mutation = `mutation { createApiKey(input: { name: "IDE", scopes: [SCAN_READ] }) { key } }`;
  return (await api.graphql<{ createApiKey: { key: string } }>(mutation)).createApiKey.key;
}

signedIn("the keyboard runs the operation at the cursor, and a reload keeps the query", async ({ page }) => {
  const text = "query Kind { __typename }\nquery Me($all: Boolean!) { me { email @include(if: $all) } }";
  await open(page);
  await fill(page, { Variables: '{ "all": true }', Query: text });
  await query(page).press("Control+Enter");
  await expect(result(page)).toContainText(ADMIN.email);
  await query(page).press("ControlOrMeta+Home");
  await query(page).press("Meta+Enter");
  await expect(result(page)).toContainText('"__typename": "Query"');

  await page.reload();
  await expect(query(page)).toHaveValue(text);
  await expect(field(page, "Variables")).toBeEmpty();
  await expect(page.getByRole("link", { name: "Back to the dashboard" })).toHaveAttribute("href", "/");
});

signedIn("an error names its line and column, and leads there", async ({ page }) => {
  await open(page);
  await run(page, "{\n  me { shoeSize }\n}");
  await expect(errors(page)).toContainText("shoeSize");
  await expectUsableInEveryLook(page);
  await press(page, "Line 2, column 8");
  await page.keyboard.insertText("email");
  await expect(query(page)).toHaveValue("{\n  me { email }\n}");

  await run(page, "{ me { email } }", "{ oops");
  await expect(errors(page)).toContainText("The variables are not a JSON object.");
  await run(page, "{ me { email } }");
  await expect(state(page)).toContainText("Done");
  await expect(errors(page)).toBeEmpty();
});

signedIn("what the server sends is shown as text", async ({ page, intercept }) => {
  const hostile = "<img src=x>\u202e";
  await open(page);
  await intercept(`**${IDE}`, (route) =>
    route.fulfill({ json: { data: { hostile }, errors: [{ message: hostile }] } }),
  );
  await press(page, "Run");
  await expect(errors(page)).toHaveText("<img src=x>\\u202e");
  await expect(result(page)).toContainText('"hostile": "<img src=x>\\u202e"');
  await expect(page.locator("img")).toHaveCount(0);
});

signedIn("every example runs, and a subscription ends with its scan or at Stop", async ({ page, valve }) => {
  await open(page);
  for (const title of ["Who am I", "Recent scans", "Findings by severity"]) {
    await runExample(page, title);
    await expect(state(page)).toContainText("Done");
  }
  await runExample(page, "Start a scan", { target: valve.url });
  await expect(state(page)).toContainText("Done");
  const scanId = /"id": "([^"]+)"/.exec(await result(page).innerText())?.[1];

  await runExample(page, "Watch for findings");
  await expect(state(page)).toHaveText("Listening");
  valve.open();
  await expect(result(page)).toContainText('"severity"');
  await press(page, "Stop");
  await expect(state(page)).toHaveText(/Stopped after [1-9]/);

  await runExample(page, "Follow a scan", { scanId });
  await expect(state(page)).toHaveText(/Ended after [1-9]/);
  await expect(result(page).locator("pre").first()).toContainText("ScanCompleted");
  await expect(page.getByRole("button", { name: "Stop" })).toBeDisabled();
});

signedIn("an expired token is refreshed, and an ended session asks to sign in", async ({ page, context }) => {
  await open(page);
  await context.clearCookies({ name: "svc_access" });
  await runExample(page, "Who am I");
  await expect(result(page)).toContainText(ADMIN.email);
  await context.clearCookies({ name: "svc_access" });
  await runExample(page, "Watch for findings");
  await expect(state(page)).toHaveText("Listening");

  await context.clearCookies();
  await runExample(page, "Who am I");
  await expect(errors(page)).toHaveText("You are not signed in.");
  await expect(signIn(page)).toBeVisible();
});

test("a visitor is asked to sign in, and may use an API key that is not kept", async ({ page, api }) => {
  const key = await createKey(api);
  await page.goto(IDE);
  await expect(signIn(page)).toHaveAttribute("href", /^\/sign-in/);
  await expectUsableInEveryLook(page);

  await page.getByLabel("API key").fill("wrong");
  await press(page, "Run");
  await expect(errors(page)).toContainText("Invalid API key");
  await page.getByLabel("API key").fill(key);
  await press(page, "Run");
  await expect(state(page)).toContainText("Done");
  await expect(search(page)).toBeEnabled();
  await expect(signIn(page)).toBeHidden();
  await runExample(page, "Watch for findings");
  await expect(state(page)).toHaveText("Listening");

  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain(key);
  await page.reload();
  await expect(page.getByLabel("API key")).toBeEmpty();
});

signedIn("the schema is searched, and its types lead to each other", async ({ page }) => {
  await open(page);
  await search(page).fill("startscan");
  await expectUsableInEveryLook(page);
  await follow(schema(page), "Mutation.startScan");
  const entry = schema(page).locator("[aria-current]");
  await expect(entry).toBeFocused();
  await expect(entry).toContainText("input: StartScanInput!");
  await follow(entry, "StartScanInput");
  await follow(schema(page), "Depth");
  await expect(schema(page)).toContainText("QUICK");
  await page.goBack();
  await expect(schema(page).getByRole("heading", { name: "StartScanInput" })).toBeVisible();

  await search(page).fill("Target");
  await follow(schema(page), "Target");
  await expect(schema(page)).toContainText("A URL that the organisation scans");
  await expectUsableInEveryLook(page);
});

signedIn("fields, arguments and values are completed from the keyboard", async ({ page }) => {
  const { keyboard } = page;
  const chosen = page.getByRole("option", { selected: true });
  await open(page);
  await query(page).clear();
  for (const typed of ["{ recent: findi", "(sev", "CRI", ", filter: { overd", "tr", " }) { nod", " { tit"]) {
    await keyboard.type(typed);
    if (typed.endsWith("findi")) await keyboard.press("ArrowDown");
    await keyboard.press("Enter");
  }
  const completed = "{ recent: findings(severity: CRITICAL, filter: { overdue: true }) { nodes { title";
  await expect(query(page)).toHaveValue(completed);

  await keyboard.type(" ");
  await keyboard.press("Control+Space");
  await expect(chosen).toHaveText("id ID!");
  await expectUsableInEveryLook(page);
  await keyboard.press("ArrowUp");
  await expect(chosen).toHaveText("__typename");
  await keyboard.press("Escape");
  await expect(chosen).toBeHidden();
  await keyboard.press("Tab");
  await expect(field(page, "Variables")).toBeFocused();
});
