// The REST and GraphQL calls with which a test prepares what it then looks at in the browser.

import { expect } from "@playwright/test";

import { ADMIN, type Account } from "./parapet";

export interface Finding {
  id: string;
  check: string;
  title: string;
  severity: string;
  remediation: string;
}

export interface Scan {
  id: string;
  status: string;
  riskScore: number;
  findings: { nodes: Finding[] };
}

export class Api {
  private constructor(
    readonly url: string,
    readonly token: string,
  ) {}

  static async signIn(url: string, account: Account = ADMIN): Promise<Api> {
    const response = await fetch(`${url}/api/v1/auth/login`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(account),
    });
    expect(response.status).toBe(200);
    return new Api(url, ((await response.json()) as { token: string }).token);
  }

  get headers(): Record<string, string> {
    return { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" };
  }

  /** A GET under `/api/v1`, or with a body a POST. It has to succeed. */
  async fetch(path: string, body?: object): Promise<Response> {
    const request = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(`${this.url}/api/v1${path}`, { headers: this.headers, ...request });
    expect(response.ok, response.ok ? path : await response.text()).toBe(true);
    return response;
  }

  async rest<Data = { id: string }>(path: string, body?: object): Promise<Data> {
    return (await (await this.fetch(path, body)).json()) as Data;
  }

  /** A PATCH under `/api/v1`. It has to succeed. */
  async patch(path: string, changes: object): Promise<void> {
    const request = { method: "PATCH", headers: this.headers, body: JSON.stringify(changes) };
    const response = await fetch(`${this.url}/api/v1${path}`, request);
    expect(response.ok, await response.text()).toBe(true);
  }

  /** Enters a finding, and returns its path in the dashboard. Its path in the API is `/security` and that. */
  async enter(title: string, more: object = {}): Promise<string> {
    return `/findings/${(await this.rest("/security/findings", { title, severity: "high", ...more })).id}`;
  }

  /** Returns a session of the new member's. */
  async addMember(account: Account, role = "VIEWER"): Promise<Api> {
    const { createInvitation } = await this.graphql<{ createInvitation: { url: string } }>(
      `mutation { createInvitation(input: {email: "${account.email}", role: ${role}}) { url } }`,
    );
    const body = JSON.stringify({ token: createInvitation.url, password: account.password });
    await fetch(`${this.url}/api/v1/auth/invitations/accept`, { method: "POST", body });
    return Api.signIn(this.url, account);
  }

  /** Returns the id of the scan that it is kept as. */
  async upload(report: object): Promise<string> {
    const mutation = "mutation($input: UploadScanInput!) { uploadScan(input: $input) { scanId } }";
    const input = { report: JSON.stringify(report), asTarget: "https://shop.test/", branch: "main" };
    return (await this.graphql<{ uploadScan: { scanId: string } }>(mutation, { input })).uploadScan.scanId;
  }

  async export(scan: string, format: string): Promise<Buffer> {
    return Buffer.from(await (await this.fetch(`/reports/${scan}/export?format=${format}`)).arrayBuffer());
  }

  async graphql<Data>(query: string, variables: object = {}): Promise<Data> {
    const body = JSON.stringify({ query, variables });
    const response = await fetch(`${this.url}/api/v1/graphql`, {
      method: "POST",
      headers: this.headers,
      body,
    });
    const { data, errors } = (await response.json()) as { data: Data; errors?: unknown };
    expect(errors).toBeUndefined();
    return data;
  }

  async startScan(target: string, depth = "STANDARD"): Promise<string> {
    const mutation = "mutation($input: StartScanInput!) { startScan(input: $input) { id } }";
    const data = await this.graphql<{ startScan: { id: string } }>(mutation, { input: { target, depth } });
    return data.startScan.id;
  }

  /** Returns its id. */
  async createPlaybook(input: object): Promise<string> {
    const mutation = "mutation($input: PlaybookInput!) { createPlaybook(input: $input) { id } }";
    return (await this.graphql<{ createPlaybook: { id: string } }>(mutation, { input })).createPlaybook.id;
  }

  /** Returns its id. */
  async createSchedule(input: object): Promise<string> {
    const mutation = "mutation($input: CreateScheduleInput!) { createSchedule(input: $input) { id } }";
    return (await this.graphql<{ createSchedule: { id: string } }>(mutation, { input })).createSchedule.id;
  }

  /** The scan, once it has ended. */
  async outcome(id: string): Promise<Scan> {
    const query = `query($id: ID!) { scan(id: $id) {
      id status riskScore findings(first: 50) { nodes { id check title severity remediation } } } }`;
    const read = async () => (await this.graphql<{ scan: Scan }>(query, { id })).scan;
    await expect.poll(async () => (await read()).status).not.toMatch(/QUEUED|RUNNING/);
    return read();
  }

  async scan(target: string, depth = "STANDARD"): Promise<Scan> {
    return this.outcome(await this.startScan(target, depth));
  }
}

export function findingOf(scan: Scan, check: RegExp): Finding {
  const finding = scan.findings.nodes.find((candidate) => check.test(candidate.check));
  if (!finding) throw new Error(`No finding of ${String(check)} in ${JSON.stringify(scan.findings.nodes)}`);
  return finding;
}
