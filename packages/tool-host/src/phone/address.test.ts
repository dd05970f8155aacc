import { expect, test } from "vitest";
import { isGuessable, readAddress, subscriptionOf } from "./address.ts";

const TOPIC = "k3Vq8ZtB1xWm7RcA";

test.for([
  "ntfy.example/TOPIC",
  " https://NTFY.example:443/TOPIC/\r\n",
  '"https://ntfy.example/TOPIC"',
  "ntfy://ntfy.example/TOPIC",
])("%j names a topic", (typed) => {
  const address = readAddress(typed.replace("TOPIC", TOPIC));
  expect(address).toEqual({ server: "https://ntfy.example", topic: TOPIC, isDoubtful: false });
  expect(subscriptionOf(address).app).toBe(`ntfy://ntfy.example/${TOPIC}`);
});

test.for([
  ["", "not the address"],
  [TOPIC, "not the address"],
  ["ftp://ntfy.example", "not the address"],
  ["https://ntfy.example https://other.example", "not the address"],
  [`https://ntfy.example/${TOPIC}?auth=abc`, "not the address"],
  [`https://ntfy.example/${TOPIC}/json`, "A topic has"],
  [`https://ntfy.example/${TOPIC},other`, "A topic has"],
  [`http://ntfy.example/${TOPIC}`, "anyone on the network"],
  ["http://192.168.1.5:8080", "anyone on the network"],
  ["http://127.0.0.1.example", "anyone on the network"],
  ["http://a.localhost", "anyone on the network"],
] as const)("%j is refused", ([typed, words]) => {
  expect(() => readAddress(typed)).toThrow(words);
  expect(() => readAddress(typed)).not.toThrow(TOPIC);
});

test("a server alone gets a new topic each time", () => {
  const [first, second] = [readAddress("http://[::1]:8080"), readAddress("http://localhost:8080/")];
  expect(first.topic).not.toBe(second.topic);
  expect(subscriptionOf(first).app).toBe(`ntfy://[::1]:8080/${first.topic}?secure=false`);
});

test("names and dates could be guessed, and random ones could not", () => {
  const names = [
    "alerts",
    "tool-host-questions",
    "my-laptop-questions-phone",
    "MyLaptopQuestions2024",
    "a1".repeat(20),
  ];
  expect(names.filter((name) => !isGuessable(name))).toEqual([]);
  const random = [TOPIC, "3f2b8c1e-9a4d-4e7b-b6c0-51d2e8f7a903", "tool-host-x7k2mqv9d4hs8wne3bt6rjc5"];
  expect(random.filter(isGuessable)).toEqual([]);
});
