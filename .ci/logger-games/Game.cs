// Logs a value of each sort. The one that the argument names is another from tick 3 on.
using System;
using System.Collections.Generic;
using System.Globalization;

class Body {
    public int Hp { get; set; }
}

sealed class Unit : Body {
    public DayOfWeek Kind { get; set; }
}

static class Game {
    static string fault = "";

    static T Pick<T>(string name, T usual, T other) => name == fault ? other : usual;

    static void Main(string[] arguments) {
        // Its decimal comma must not reach the log.
        CultureInfo.CurrentCulture = new CultureInfo("") { NumberFormat = { NumberDecimalSeparator = "," } };
        var log = new RetickLog(Console.Out);
        for (var tick = 0; tick <= 5; tick++) {
            fault = tick >= 3 ? arguments[0] : "";
            var state = new {
                map = Pick("order", new Dictionary<int, int> { [7] = 1, [8] = Pick("map", 2, 3) }, new Dictionary<int, int> { [8] = 2, [7] = 1 }),
                set = new HashSet<int>(Pick("order", new[] { 1, Pick("set", 2, 3) }, new[] { 2, 1 })),
                nan = Pick("nan", double.PositiveInfinity, double.NaN),
                zero = Pick("zero", 0.0, BitConverter.Int64BitsToDouble(long.MinValue)),
                @long = Pick("long", long.MaxValue, long.MaxValue - 1),
                @double = Pick("double", 0.30000000000000004, 0.3),
                tiny = Pick("tiny", double.Epsilon, 2 * double.Epsilon),
                huge = Pick("huge", 1e20, 1e20 + 16384),
                single = Pick("single", 1f, 1.00000012f),
                @object = new Unit { Hp = Pick("object", 1, 2) },
                text = Pick("text", "a \"b\"\\\n\té", null),
            };
            log.Write(new { tick, inputs = new[] { 0 }, state });
        }
    }
}
