// A small back office, with the menus, tables and footers that such sites have.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const list = (names) =>
  `<ul>${names
    .split(",")
    .map((name) => `<li><a href="/${name.toLowerCase().replaceAll(" ", "-")}">${name}</a>`)
    .join("")}</ul>`;
const MENU = list(
  "Dashboard,Customers,Orders,Products,Stock,Suppliers,Shipping,Returns,Discounts,Campaigns,Reports,Taxes,Team,Integrations,Settings",
);
const FOOTER = list("Help centre,Status,Changelog,Privacy,Terms,Security,Contact");
const table = (head, count, cells) =>
  `<table><tr>${head.map((each) => `<th>${each}`).join("")}${Array.from(
    { length: count },
    (_, at) =>
      `<tr>${cells(at + 1)
        .map((each) => `<td>${each}`)
        .join("")}`,
  ).join("")}</table>`;
const page = (title, body) =>
  `<!doctype html><title>${title}</title><style>body { display: grid; grid-template-columns: 200px 1fr } td { padding: 6px } label { display: block }</style>
  <nav>${MENU}</nav><main><h1>${title}</h1>${body}</main><footer>${FOOTER}</footer>`;

const CITIES = ["Lisbon", "Osaka", "Nairobi", "Quito", "Tallinn"];
export const FIELDS = ["Company", "Email", "Phone", "Street", "City"];
const form = (
  action,
) => `<form method=post action=${action}>${FIELDS.map((name) => `<label>${name} <input name=${name}></label>`).join("")}
  <label>Plan <select name=Plan><option>Free<option>Team<option>Business</select></label><button>Save</button></form>`;
const customer = (id) => [
  `<a href=/customer>Customer ${id}</a>`,
  `c${id}@example.org`,
  CITIES[id % 5],
  `${id * 37} EUR`,
];

function answer({ pathname, searchParams }, posted) {
  if (pathname === "/new") return page("New customer", form("/saved"));
  if (pathname === "/edit") return page("Edit customer", form("/customer"));
  if (pathname === "/saved") return page("Saved", `<p>Saved ${[...posted.values()].join(" ")}`);
  if (pathname === "/invoice")
    return page(
      "Invoice 12",
      `${table(["Item", "Count", "Price"], 8, (at) => [`Item ${at}`, at, `${at * 9} EUR`])}<p>Total 1836 EUR`,
    );
  if (pathname === "/invoices")
    return page(
      "Invoices",
      table(["Invoice", "Date", "State"], 24, (at) => [
        `<a href=/invoice>Invoice ${at}</a>`,
        `2026-03-${at}`,
        "Paid",
      ]),
    );
  if (pathname === "/customer")
    return page(
      "Customer 42",
      `${posted.size > 0 ? `<p role=status>Saved ${posted.get("Phone")} ${posted.get("Plan")}</p>` : ""}<a href=/edit>Edit</a> <a href=/invoices>Invoices</a>
      ${table(["Date", "Event"], 12, (at) => [`2026-02-${at}`, `Order ${900 + at} was shipped`])}`,
    );
  if (pathname === "/customers") {
    const rows = searchParams.has("q") ? [1, () => customer(42)] : [50, customer];
    return page(
      "Customers",
      `<form><input name=q aria-label=Search></form>${table(["Name", "Email", "City", "Spent"], ...rows)}`,
    );
  }
  return page(
    "Dashboard",
    `<p>Sales are up 4% on last week.</p>${table(["Order", "Customer", "Sum"], 20, (at) => [`<a href=/order>Order ${at}</a>`, `Customer ${at}`, `${at * 13} EUR`])}`,
  );
}

export async function serveSite() {
  const server = createServer(async (request, response) => {
    const posted = new URLSearchParams(await text(request));
    response.setHeader("content-type", "text/html").end(answer(new URL(request.url, "http://site"), posted));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}
