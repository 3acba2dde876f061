//! Programs that must not compile, in `misuse/`.
//!
//! Each line marked `//~ words` must get exactly one error, which has those words, and no other
//! line may get one. That holds on any compiler. The exact output is compared only on the compiler
//! that it was recorded with, because rustc's own wording and layout change.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Outcome;
use crate::support::process::{argument, rerun};

fn cases(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let mut cases = Vec::new();
    for topic in fs::read_dir(folder)? {
        for file in fs::read_dir(topic?.path())? {
            cases.extend(
                Some(file?.path())
                    .filter(|path| path.extension().is_some_and(|ending| ending == "rs")),
            );
        }
    }
    Ok(cases)
}

#[tokio::test]
async fn each_mistake_gets_one_error_that_says_the_fix() -> Outcome {
    if let Some(folder) = argument() {
        trybuild::TestCases::new().compile_fail(format!("{folder}/*/*.rs"));
        return Ok(());
    }
    let mut folder = PathBuf::from("misuse");
    if rustversion::cfg!(stable(1.95)) {
        rerun("misuse", &[]).await?;
    } else {
        folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("misuse");
        let _ = fs::remove_dir_all(&folder);
        for case in cases(Path::new("misuse"))? {
            let copy = folder.join(case.strip_prefix("misuse")?);
            fs::create_dir_all(copy.parent().ok_or("no folder")?)?;
            fs::copy(case, copy)?;
        }
        rerun(&folder.to_string_lossy(), &[("TRYBUILD", "overwrite")]).await?;
    }

    let cases = cases(&folder)?;
    assert!(cases.len() >= 10);
    for case in cases {
        let (source, output) =
            (fs::read_to_string(&case)?, fs::read_to_string(case.with_extension("stderr"))?);
        let wanted: Vec<_> = (1..)
            .zip(source.lines())
            .filter_map(|(line, text)| Some((line, text.split_once("//~ ")?.1)))
            .collect();
        // An error quotes its line, marker and all, and the marker must not match itself.
        let output: String = output
            .lines()
            .flat_map(|line| ["\n", line.split("//~").next().unwrap_or(line)])
            .collect();
        let mut errors: Vec<_> =
            output.split("\nerror").skip(1).map(|error| (line_of(error), error)).collect();
        errors.sort();
        let agree = |((line, words), (found, error)): (&(usize, &str), &(Option<usize>, &str))| {
            Some(*line) == *found && error.contains(words)
        };
        assert!(
            wanted.len() == errors.len() && wanted.iter().zip(&errors).all(agree),
            "{}:{output}",
            case.display()
        );
    }
    Ok(())
}

fn line_of(error: &str) -> Option<usize> {
    error.lines().find(|line| line.contains("--> "))?.rsplit(':').nth(1)?.parse().ok()
}
