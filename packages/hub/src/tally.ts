/** What has happened since the hub started. No label comes from a client, so their number is fixed. */
export class Tally {
  /** By `TYPE OUTCOME`, where the outcome is `ok` or an error code. */
  readonly requests = new Map<string, number>();
  readonly refusals = new Map<string, number>();

  request(type: string, outcome: string): void {
    count(this.requests, `${type} ${outcome}`);
  }

  refused(limit: string): void {
    count(this.refusals, limit);
  }
}

const count = (counts: Map<string, number>, key: string) => counts.set(key, (counts.get(key) ?? 0) + 1);
