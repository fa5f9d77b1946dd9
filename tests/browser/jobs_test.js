import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import {
  cellsOf,
  compared,
  Daemon,
  ENDLESS,
  eventually,
  listen,
  numberIn,
  press,
  startRelay,
  suite,
} from "./support.js";

const TOKEN = "a-token-for-tests";

const iterations = async (page) => numberIn(await page.locator("dt:text-is('Iterations') + dd").textContent());
const state = (page, word) => page.locator(`.monitor .badge:text-is("${word}")`);

async function advances(page) {
  const before = await iterations(page);
  await eventually(async () => assert.ok((await iterations(page)) > before));
}

suite("Watch and Jobs", (test) => {
  test("a flood of events is drawn with a bounded number of points, and can be cancelled", async ({ page, daemon }) => {
    const job = await daemon.call("POST", "v1/jobs", {
      ...ENDLESS,
      options: { ...ENDLESS.options, progress_every: 500 },
    });
    await page.goto(`${daemon.url}#watch`);
    await eventually(async () => assert.ok((await iterations(page)) > 500 * 2500));
    const points = (await page.locator(".curve").first().getAttribute("d")).split("L").length;
    assert.ok(points > 400 && points < 1100, `${points} points`);
    await press(page, "Cancel");
    await state(page, "cancelled").waitFor();
    const { result } = await daemon.call("GET", `v1/jobs/${job.id}`);
    assert.equal(await iterations(page), result.iterations);
    assert.equal((await cellsOf(page, "Variables")).length, 2);
  });

  test(
    "it resumes after a dropped connection, and after a restart of the daemon",
    async ({ page, daemon }) => {
      const relay = await startRelay(daemon);
      const job = await daemon.call("POST", "v1/jobs", ENDLESS);
      await page.goto(`${relay.url}#watch?job=${job.id}`);
      await advances(page);
      relay.cut();
      await state(page, "reconnecting").waitFor();
      const resumed = page.waitForResponse(/events\?after=[1-9]/);
      relay.mend();
      await resumed;
      await advances(page);

      await daemon.halt();
      await state(page, "reconnecting").waitFor();
      await daemon.start();
      await state(page, "reconnecting").waitFor({ state: "detached" });
      await advances(page);
      await press(page, "Cancel");
      await state(page, "cancelled").waitFor();
    },
    { provokes: /net::ERR_|503/ },
  );

  test("the list pages, filters, cancels, reruns and deletes, and shows the load", async ({ page, daemon }) => {
    const names = async () => (await cellsOf(page, "Jobs")).map(([name]) => name);
    const rowOf = (name) => page.getByRole("row").filter({ has: page.getByRole("link", { name, exact: true }) });
    const sweep = { name: "shift", minimize: "x^2 + a", sweep: { a: [...Array(22).keys()] } };
    await daemon.call("POST", "v1/jobs", sweep);
    await page.goto(`${daemon.url}#jobs`);
    await eventually(async () => assert.equal((await names())[19], "shift [2]"));
    await press(page, "Older");
    await eventually(async () => assert.deepEqual(await names(), ["shift [1]", "shift [0]"]));
    await press(rowOf("shift [1]"), "Rerun");
    await press(page, "Newer");
    await eventually(async () => {
      const [[name, status, , , objective], [second]] = await cellsOf(page, "Jobs");
      assert.deepEqual([name, status, objective, second], ["shift", "optimal", "1", "shift [21]"]);
    });

    const endless = await daemon.call("POST", "v1/jobs", { ...ENDLESS, name: "endless" });
    await press(page, "running");
    await eventually(async () => assert.deepEqual(await names(), ["endless"]));
    await page.getByText("1 of 2").waitFor();
    await press(rowOf("endless"), "Cancel");
    await page.getByText("No running jobs.").waitFor();
    await press(page, "cancelled");
    await press(rowOf("endless"), "Delete");
    await press(page.getByRole("dialog"), "Delete");
    await page.getByText("No cancelled jobs.").waitFor();
    assert.equal((await daemon.call("GET", `v1/jobs/${endless.id}`)).status, 404);
  });

  test(
    "the token is asked for once, and again only if it is wrong or forgotten",
    async ({ page, daemon }) => {
      const give = async (token) => {
        await page.getByLabel("Token", { exact: true }).fill(token);
        await page.keyboard.press("Enter");
      };
      const addresses = [];
      page.on("request", (request) => addresses.push(request.url()));
      await page.goto(daemon.url);
      await give("wrong");
      await page.getByText("refused that token").waitFor();
      await give(` ${TOKEN} `);
      await compared(page);
      await page.goto(`${daemon.url}#solve`);
      await page.reload();
      await press(page, "Solve");
      await state(page, "optimal").waitFor();
      assert.ok(!addresses.join().includes(TOKEN));
      await press(page, "Forget the token");
      await page.getByRole("dialog").waitFor();
    },
    { flags: ["--token", TOKEN], provokes: /401/ },
  );

  test("examples/follow.html follows a job from another origin, if that is admitted", async ({
    page,
    daemon: closed,
  }) => {
    const site = createServer((_, response) => response.end(readFileSync("examples/follow.html")));
    const origin = await listen(site.unref());
    const daemon = await new Daemon("--allow-origin", origin, "--token", TOKEN).start();
    try {
      await page.goto(origin);
      await page.getByLabel("Daemon").fill(daemon.url);
      await page.getByLabel("Token").fill(TOKEN);
      await press(page, "Solve");
      await page.getByText(/^optimal/).waitFor();
      assert.match(await page.getByRole("listitem").first().textContent(), /^24\.(2|19999)/);
      assert.equal((await fetch(`${closed.url}v1/jobs`, { headers: { origin } })).status, 403);
    } finally {
      await daemon.stop();
    }
  });
});
