# Logs a value of each sort. The one that FAULT names is another from tick 3 on.
extends SceneTree

const RetickLog = preload("retick_log.gd")

var fault := ""


class Unit:
	var hp := 0
	var place := Transform2D()


func pick(name: String, usual, other):
	return other if name == fault else usual


func _init() -> void:
	var zero := float(fault.length())
	var least := pow(2.0, -1022.0) * pow(2.0, -52.0)
	for tick in 6:
		fault = OS.get_environment("FAULT") if tick >= 3 else ""
		var unit := Unit.new()
		unit.hp = pick("object", 1, 2)
		var state := {
			"map": pick("order", {7: 1, 8: pick("map", 2, 3)}, {8: 2, 7: 1}),
			"set": pick("order", {1: true, pick("set", 2, 3): true}, {2: true, 1: true}),
			"nan": pick("nan", INF, NAN),
			"zero": pick("zero", zero, -1.0 * zero),
			"long": pick("long", 9223372036854775807, 9223372036854775806),
			"double": pick("double", 0.25 + pow(2.0, -54.0), 0.25),
			"tiny": pick("tiny", least, 2.0 * least),
			"huge": pick("huge", pow(2.0, 66.0), pow(2.0, 66.0) + 16384.0),
			"single": Vector2(pick("single", 1.0, 1.0 + pow(2.0, -23.0)), -0.5),
			"object": unit,
			"text": pick("text", 'a "b"\\\n\té', null),
		}
		print(RetickLog.encode({"tick": tick, "inputs": [0], "state": state}))
	quit()
