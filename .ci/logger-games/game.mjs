// Logs a value of each sort. The one that the argument names is another from tick 3 on.
import { retickLog } from "./retick-log.mjs";

class Unit {
  constructor(hp) {
    this.hp = hp;
  }
}

const log = retickLog((text) => process.stdout.write(text));
for (let tick = 0; tick <= 5; tick++) {
  const pick = (name, usual, other) => (process.argv[2] === name && tick >= 3 ? other : usual);
  const state = {
    map: new Map(pick("order", [[7, 1], [8, pick("map", 2, 3)]], [[8, 2], [7, 1]])),
    set: new Set(pick("order", [1, pick("set", 2, 3)], [2, 1])),
    nan: pick("nan", Infinity, NaN),
    zero: pick("zero", 0, -0),
    long: pick("long", 2n ** 63n - 1n, 2n ** 63n - 2n),
    double: pick("double", 0.1 + 0.2, 0.3),
    tiny: pick("tiny", 5e-324, 1e-323),
    huge: pick("huge", 1e20, 1e20 + 16384),
    single: new Float32Array([pick("single", 1, 1 + 2 ** -23)]),
    object: new Unit(pick("object", 1, 2)),
    text: pick("text", 'a "b"\\\n\té', null),
  };
  log({ tick, inputs: [0], state });
}
