// Writing a rule, trying it and following its deliveries.

import { card, field, fill, follow, group, press, title, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";
import { serve } from "../harness/targets";
import { expectUsableInEveryLook } from "../harness/usable";

test("a rule is written, tried, followed, changed and deleted", async ({ page, api }) => {
  const paths: string[] = [];
  const receiver = await serve((request, response) => {
    response.writeHead(paths.push(request.url ?? "") === 1 ? 410 : 200).end();
  });
  await api.rest("/security/findings", { title: "Earlier", severity: "high" });

  await visit(page, "/triggers/new");
  await fill(page, {
    Name: "Serious ones",
    Condition: "finding.severity >= 'high'",
    URL: `${receiver.url}hook`,
  });
  await page.getByLabel("When").selectOption("A finding is new");
  await press(page, "Add an action");
  const second = group(page, "Action 2");
  await second.getByLabel("Kind").selectOption("Assign");
  await press(page, "Save rule");
  await expect(field(page, "Condition")).toHaveAccessibleDescription(/Line 1, column 18.*severity_rank/);
  await expect(second.locator("[aria-invalid=true]").first()).toHaveAccessibleDescription(
    /^This is required/,
  );
  await expect(second.getByLabel("Assignee").getByRole("option")).toHaveText([
    "Choose a member",
    ADMIN.email,
  ]);
  await fill(page, { Condition: "finding.severity_rank >= 3" });
  await second.getByLabel("Kind").selectOption("Tag");
  await fill(second, { Tags: "urgent" });
  await press(page, "Save rule");
  await expect(page.getByRole("figure", { name: "Signing secret" })).toContainText("whsec_");
  await expectUsableInEveryLook(page);

  const finding = await api.rest("/security/findings", { title: "Later", severity: "critical" });
  await follow(page, "I have stored it");
  await press(page, "Try on past events");
  await expect(card(page, "Test")).toContainText("2 of 2 events would have met the rule");
  const delivery = card(page, "Deliveries").getByRole("row", { name: /Webhook/ });
  await expect(delivery).toContainText("410 Gone");
  await expectUsableInEveryLook(page);
  await press(delivery, "Send again");
  await expect(delivery).toContainText("Delivered");
  expect(await api.rest(`/security/findings/${finding.id}`)).toMatchObject({ tags: ["urgent"] });

  await follow(page, "Edit");
  await expect(field(group(page, "Action 2"), "Tags")).toHaveValue("urgent");
  await fill(page, { Name: "Urgent ones" });
  await press(page, "Save rule");
  await expect(title(page)).toHaveText("Urgent ones");
  await press(page, "Switch off");
  await expect(page.getByRole("button", { name: "Switch on" })).toBeVisible();
  await press(page, "Delete");
  await press(page, "Delete rule");
  await expect(page.getByRole("heading", { name: "No rules yet" })).toBeVisible();
  expect(paths).toEqual(["/hook", "/hook"]);
  await receiver.close();
});
