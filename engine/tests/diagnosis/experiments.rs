//! What `diagnose` makes of a client and a server, where nothing reports a `touch`.

use retick::Entity;
use retick::internal::analysis::{self, Cause, DesyncKind, Diagnosis, Finding, Verdict};
use retick::record::Code;
use retick::replay::{Peer, Replay};

use crate::brawl::{Brawl, Chance};
use crate::game::lab_of;

const MATCH: &str = "players = 3\nseconds = 6\nrtt = 100\nloss = 3";

fn brawl(chance: Chance, more: &str) -> Replay {
    lab_of(Brawl(chance), &format!("{MATCH}\n{more}")).record().unwrap()
}

#[test]
fn a_sound_game_raises_no_alarm_under_any_scope() {
    for scope in ["own", "all", "aim"] {
        let replay = brawl(Chance::Never, &format!("predict = '{scope}'"));
        let report = analysis::diagnose::<Brawl>(&replay).unwrap();
        assert_eq!(report.verdict, Verdict::Clean, "{scope}: {report}");
        assert_eq!(report.causes.of(Cause::Unknown) + report.causes.of(Cause::Desync), 0);
    }
}

#[test]
fn each_correction_names_the_entity_that_caused_it() {
    let folder = tempfile::tempdir().unwrap();
    let replay = lab_of(Brawl(Chance::Never), MATCH).record_to(&folder).unwrap();
    std::fs::remove_file(folder.path().join("diagnosis.json")).unwrap();
    assert_eq!(analysis::explain(&replay).unwrap().verdict, Verdict::Suspect);
    let report = analysis::diagnose::<Brawl>(&replay).unwrap();
    assert!(report.rerun.as_ref().unwrap().acquitted > 20, "{report}");

    report.save_findings(&replay).unwrap();
    let (mut findings, mut culprits) = (Vec::new(), std::collections::BTreeSet::new());
    assert_eq!(analysis::scan(&replay, &mut findings).unwrap().to_string(), report.to_string());
    for finding in findings {
        let Finding::Correction(correction) = finding else { panic!("{finding}") };
        if correction.cause == Cause::OutsideEvent {
            let own = correction.peer.player().map(Entity::from);
            assert!(!correction.involved.is_empty(), "{correction}");
            assert!(correction.involved.iter().all(|&e| Some(e) != own), "{correction}");
            culprits.extend(correction.involved);
        }
    }
    assert!(culprits.contains(&Entity::of("barrels", 7)) && culprits.len() == 4, "{culprits:?}");
}

#[test]
fn a_random_number_beside_another_player_is_not_excused() {
    let diagnosis = Diagnosis::new(Code::of::<Brawl>()).relaunch_test();
    let bugs = [
        (Chance::InDamage, "bruises"),
        (Chance::NearAnother, "nerves"),
        (Chance::OnJoin, "nerves"),
    ];
    for (chance, field) in bugs {
        let report = diagnosis.run(&brawl(chance, "")).unwrap();
        let desync = report.desync.as_ref().unwrap_or_else(|| panic!("{chance:?}: {report}"));
        assert_eq!(desync.kind, DesyncKind::Unrepeatable, "{report}");
        assert!(desync.path().unwrap().to_string().ends_with(field), "{report}");
        let writes = desync.trace.runs.iter().flat_map(|run| &run.writes);
        match { writes }.find(|write| write.is_first_to_differ) {
            Some(write) => {
                let code = write.code.as_ref().unwrap();
                assert!(code.contains(&format!("luck(Chance::{chance:?})")), "{report}");
            }
            None => crate::demand_note_on_gdb(&desync.trace),
        }
    }
}

#[test]
fn a_fault_on_the_tick_of_a_blow_is_named_with_its_machine() {
    let mut findings = Vec::new();
    analysis::scan(&crate::files_alone(lab_of(Brawl(Chance::Never), MATCH)), &mut findings)
        .unwrap();
    let blows = findings.iter().filter(|finding| matches!(finding, Finding::Desync(_)));
    let (client, tick) = blows.map(Finding::place).find(|(_, tick)| tick.0 > 30).unwrap();
    let client = if client == Peer::Server { "client0".parse().unwrap() } else { client };
    for peer in [Peer::Server, client] {
        let path = format!("fighters[{}].nerves", client.player().unwrap().slot());
        let replay = brawl(Chance::Never, &format!("fault = '{peer}:{tick}:{path}'"));
        let desync = analysis::diagnose::<Brawl>(&replay).unwrap().desync.unwrap();
        let named = (desync.tick, desync.kind, desync.path().unwrap().to_string());
        assert_eq!((named, &desync.machines[..]), ((tick, DesyncKind::Machine, path), &[peer][..]));
    }
}
