//! Replays as regression tests, and how they are blessed.

use std::fs::{self, File};
use std::path::Path;

use retick::Tick;
use retick::analysis::{Golden, Pack, VerifyError};
use retick::replay::Peer;

use crate::game::{Orchard, lab, lab_of};

fn golden<const VERSION: u32, const BONUS: u64>(
    folder: &Path,
) -> Golden<'_, Orchard<VERSION, BONUS>> {
    Golden::new(folder).scenarios(|file| {
        Ok(lab_of(Orchard::<VERSION, BONUS>::with(None), &fs::read_to_string(file)?).record()?)
    })
}

#[test]
fn a_changed_result_fails_and_is_blessed_only_with_a_new_version() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, file) = (temporary.path(), temporary.path().join("pair.retick"));
    fs::write(folder.join("pair.toml"), "mode = 'p2p'\nseconds = 2").unwrap();
    assert!(matches!(golden::<1, 0>(folder).check(), Err(VerifyError::Unblessed { .. })));
    golden::<1, 0>(folder).bless().unwrap();
    assert!(Golden::<Orchard>::new(folder).check().unwrap() >= 240);

    let (blessed, error) = (fs::read(&file).unwrap(), golden::<1, 5>(folder).check().unwrap_err());
    let told = "tick 90 does not reproduce: apples was recorded as 80, but comes out as 85";
    assert!(error.to_string().contains(told), "{error}");
    assert!(matches!(golden::<1, 5>(folder).bless(), Err(VerifyError::Changed { .. })));
    assert!(fs::read(&file).unwrap() == blessed);

    assert!(matches!(golden::<2, 5>(folder).check(), Err(VerifyError::Unblessed { .. })));
    golden::<2, 5>(folder).bless().unwrap();
    assert!(golden::<2, 5>(folder).check().unwrap() >= 240);
}

#[test]
fn a_clip_without_a_scenario_is_carried_over_to_a_new_version() {
    for toml in ["mode = 'p2p'\nseconds = 3\nrtt = 100", "players = 2\nseconds = 3\nrtt = 100"] {
        let temporary = tempfile::tempdir().unwrap();
        let (folder, whole) = (temporary.path(), lab(None, toml).record().unwrap());
        let file = File::create_new(folder.join("harvest.retick")).unwrap();
        Pack::new().ticks(Tick(80)..Tick(120)).write(&whole, file).unwrap();

        Golden::<Orchard<2, 5>>::new(folder).bless().unwrap();
        assert_eq!(Golden::<Orchard<2, 5>>::new(folder).check().unwrap(), 40, "{toml}");
        let relapse = Golden::<Orchard<2, 0>>::new(folder).check();
        assert!(matches!(relapse, Err(VerifyError::Changed { .. })), "{toml}");
    }
}

#[test]
fn a_folder_that_proves_nothing_fails() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, file) = (temporary.path(), temporary.path().join("peer0.retick"));
    let error = |golden: Golden<'_, Orchard>| golden.check().unwrap_err().to_string();
    assert!(error(Golden::new(folder)).contains("holds no .retick file"));

    lab(None, "mode = 'p2p'\nseconds = 6").record_to(folder).unwrap();
    assert!(error(Golden::new(folder).faulty(Peer::P2p(1))).ends_with("peer1 shows no fault"));
    let bytes = fs::read(&file).unwrap();
    fs::write(&file, &bytes[..bytes.len() - 100]).unwrap();
    assert!(error(Golden::new(folder)).ends_with("it is cut off"));
}
