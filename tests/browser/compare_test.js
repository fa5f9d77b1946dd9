import assert from "node:assert/strict";
import { cellsOf, compareAddress, compared, eventually, nextFrame, numberIn, press, suite, VALLEY } from "./support.js";

const BOWL = { minimize: "(x - 1)^2 + 4*(y - 0.5)^2", variables: { x: -2, y: 1.5 } };
const [GROUND, PATHS] = [0, 1];

/** Where a point is on the page, when the address asks for a view that is 6 wide about the origin, and less tall. */
const VIEW = "-3,3,-1,1";
async function placeOf(page, x, y) {
  const box = await page.locator(".surface").boundingBox();
  const scale = box.width / 6;
  return { x: box.x + box.width / 2 + x * scale, y: box.y + box.height / 2 - y * scale, box };
}

/** The colours of a layer within two pixels of a point, each as red, green, blue and opacity. */
async function coloursAt(page, layer, x, y) {
  await nextFrame(page);
  return page
    .locator(".surface canvas")
    .nth(layer)
    .evaluate(
      (canvas, place) => {
        const copy = new OffscreenCanvas(5, 5).getContext("2d");
        copy.drawImage(canvas, 2 - Math.floor(place.x - place.box.x), 2 - Math.floor(place.y - place.box.y));
        const { data } = copy.getImageData(0, 0, 5, 5);
        return Array.from({ length: 25 }, (_, i) => [...data.slice(4 * i, 4 * i + 4)]);
      },
      await placeOf(page, x, y),
    );
}

const isInked = async (page, x, y) => (await coloursAt(page, PATHS, x, y)).some(([, , , opacity]) => opacity > 230);
const lightAt = async (page, x, y) => Math.max(...(await coloursAt(page, GROUND, x, y)).map(([red]) => red));
const choicesOf = (page) => new URLSearchParams(page.url().split("?")[1]);

async function open(page, daemon, problem, choices) {
  await page.goto("about:blank");
  await page.goto(daemon.url + compareAddress(problem, choices));
  await compared(page);
}

suite("Compare", (test) => {
  test("a first visit is a finished comparison, from the daemon alone, and the table is the API's", async ({
    page,
    daemon,
  }) => {
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    const response = await page.goto(daemon.url);
    await compared(page);
    assert.match(response.headers()["content-security-policy"], /^default-src 'none'; script-src 'self';/);
    assert.deepEqual(
      requests.filter((url) => !url.startsWith(daemon.url)),
      [],
    );

    const icon = `${daemon.url}dashboard/shell/icon.svg`;
    const held = { "If-None-Match": (await fetch(icon)).headers.get("ETag") };
    assert.equal((await fetch(icon, { headers: held })).status, 304);
    assert.equal((await fetch(`${daemon.url}dashboard/shell/absent.js`)).status, 404);

    await press(page, "JSON");
    const problem = JSON.parse(await page.getByLabel("Problem as JSON").inputValue());
    const methods = ["gradient_descent", "newton", "trust_dogleg", "bfgs"];
    const results = await daemon.call(
      "POST",
      "v1/solve",
      methods.map((method) => ({ ...problem, method })),
    );
    assert.deepEqual(
      (await cellsOf(page, "Comparison")).map((cells) => cells.slice(1, 3).map(numberIn)),
      results.map(({ iterations, evaluations }) => [iterations, evaluations.objective]),
    );
  });

  test("paths, contours and trust regions are drawn where they belong", async ({ page, daemon }) => {
    await open(page, daemon, BOWL, { methods: "newton", view: VIEW });
    assert.ok(await isInked(page, -0.5, 1), "Newton goes straight from the start to the minimum");
    assert.ok(!(await isInked(page, -0.5, -1)));
    const slope = [await lightAt(page, 1, 0.5), await lightAt(page, 1, -0.5), await lightAt(page, -2, -1.5)];
    assert.ok(slope[0] > slope[1] && slope[1] > slope[2], `lower ground is lighter: ${slope}`);
    for (const [x, y] of [
      [2.2, 0.5],
      [1, 1.1],
      [1, -0.1],
    ])
      assert.equal(await lightAt(page, x, y), await lightAt(page, -0.2, 0.5));

    await open(
      page,
      daemon,
      { ...BOWL, options: { radius: 0.5 } },
      { methods: "trust_exact", view: VIEW, iteration: 1 },
    );
    for (const [x, y] of [
      [-2.5, 1.5],
      [-1.5, 1.5],
      [-2, 2],
    ])
      assert.ok(await isInked(page, x, y), `the circle at ${x}, ${y}`);
    assert.ok(!(await isInked(page, -2.6, 1.5)));
  });

  test("the keyboard steps to a rejected step, and moves the start and the view", async ({ page, daemon }) => {
    const { trace } = await daemon.call("POST", "v1/solve", {
      ...VALLEY,
      method: "trust_dogleg",
      options: { trace: true },
    });
    const { iteration, trial } = trace.find((event) => event.accepted === false);
    await open(page, daemon, VALLEY, { methods: "trust_dogleg", view: VIEW });
    await page.getByRole("slider").press("Home");
    for (let k = 0; k < iteration; k++) await page.keyboard.press("ArrowRight");
    assert.match(await page.locator(".caption").textContent(), /radius.*rejected/);
    assert.ok(await isInked(page, trial.x, trial.y));

    await page.getByRole("button", { name: /^Start/ }).press("ArrowUp");
    await eventually(() => assert.ok(JSON.parse(choicesOf(page).get("problem")).variables.y > 1));
    await page.getByRole("application").press("+");
    await eventually(() => assert.match(choicesOf(page).get("view"), /^-1\.875,1\.875,/));
  });

  test("a click moves the start, a drag pans, and the address gives the same comparison again", async ({
    page,
    daemon,
  }) => {
    await open(page, daemon, BOWL, { methods: "newton", view: VIEW });
    await press(page.getByRole("group", { name: "Methods to compare" }), "DFP");
    const { x, y } = await placeOf(page, 2, -1.5);
    await page.mouse.click(x, y);
    await eventually(() => {
      const start = JSON.parse(choicesOf(page).get("problem")).variables;
      assert.ok(Math.hypot(start.x - 2, start.y + 1.5) < 0.02);
    });
    await compared(page);
    assert.ok(await isInked(page, 1.5, -0.5));
    await page.mouse.move(x - 200, y - 200);
    await page.mouse.down();
    await page.mouse.move(x - 300, y - 200);
    await page.mouse.up();
    await eventually(() => assert.ok(parseFloat(choicesOf(page).get("view")) > -2.5));

    const look = async () => [
      (await cellsOf(page, "Comparison")).map((cells) => cells.slice(0, 3)),
      Math.round((await page.locator(".start").boundingBox()).x / 4),
    ];
    const before = await look();
    assert.deepEqual(
      before[0].map(([name]) => name),
      ["Newton", "DFP"],
    );
    await page.reload();
    await compared(page);
    assert.deepEqual(await look(), before);
  });

  test("bounds and constraints shade what they rule out, and the active ones are listed", async ({ page, daemon }) => {
    const points = { inside: [0, 0], outsideDisc: [1.5, 1.5], belowBound: [0, -1.3], leftOfRange: [-1.3, 0] };
    const shades = () =>
      Promise.all(Object.values(points).map(async (point) => String(await coloursAt(page, GROUND, ...point))));
    const problem = { minimize: "(x - 3)^2 + y^2", variables: { x: 0, y: 0.5 } };
    await open(page, daemon, problem, { view: VIEW });
    const free = await shades();
    const constraints = ["x^2 + y^2 <= 3", "-1 <= x <= 2.5", "y <= 0.9"];
    await open(
      page,
      daemon,
      { ...problem, variables: { x: 0, y: { start: 0.5, lower: -1 } }, constraints },
      { view: VIEW },
    );
    assert.deepEqual(
      (await shades()).map((shade, i) => shade !== free[i]),
      [false, true, true, true],
    );
    const active = await cellsOf(page, "Active constraints");
    assert.deepEqual(
      active.map(([label, , , multiplier]) => [label, multiplier]),
      [["x^2 + y^2 <= 3", "−0.7321"]],
    );
  });

  test("with more variables the plane is chosen, and passes through the optimum", async ({ page, daemon }) => {
    const problem = { maximize: "-(a - 7)^2 - (w[0] - 1)^2 - (w[1] - a + 8)^2", variables: { a: 0, w: [0, 0] } };
    await open(page, daemon, problem, { methods: "newton" });
    await page.getByLabel("Horizontal axis").selectOption("w[1]");
    await eventually(() => assert.equal(choicesOf(page).get("plane"), "w[1],w[0]"));
    await open(page, daemon, problem, { methods: "newton", plane: "w[1],w[0]", view: VIEW });
    assert.ok(await isInked(page, -0.5, 0.5));
    assert.equal(await lightAt(page, -1, 1), 255);
  });

  test(
    "a faulty problem in the address is explained, and a method that refuses hides no other",
    async ({ page, daemon }) => {
      await open(page, daemon, { minimize: "x^4 - x" }, { methods: "newton,levenberg_marquardt,nonsense" });
      const rows = await cellsOf(page, "Comparison");
      assert.ok(Math.abs(numberIn(rows[0][4]) + 0.47247) < 1e-4);
      assert.match(rows[2][0], /^refused .*sum of squares/);
      await page.goto(`${daemon.url}#compare?problem=${encodeURIComponent('{"minimize": x}')}`);
      assert.match(await page.getByRole("alert").textContent(), /line 1, column 14/);
    },
    { provokes: /400/ },
  );
});
