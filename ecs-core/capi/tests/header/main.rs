//! `include/ashlar.h` is what cbindgen makes of the source, with the table for mods after it.

use std::collections::BTreeMap;
use std::{env, fs};

use cbindgen::{Builder, Config, DocumentationStyle, Language, Style};

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

fn declarations() -> String {
    let mut config = Config {
        language: Language::C,
        style: Style::Both,
        documentation_style: DocumentationStyle::C99,
        no_includes: true,
        usize_is_size_t: true,
        line_length: 110,
        ..Config::default()
    };
    config.export.exclude = vec!["Text".into()];
    let builder = Builder::new().with_config(config).with_src(format!("{FOLDER}/src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    // Rust takes these by shared reference because calls may nest, but a call changes them.
    let changed = ["AshlarWorld", "AshlarCommands"];
    let header = String::from_utf8(header).unwrap().replace("Text ", "const char *");
    let header = with_pointers_for_results(&header)
        .replace("struct Ashlar", "Ashlar")
        .replace("typedef Ashlar", "typedef struct Ashlar");
    let header = header.replace("typedef struct AshlarStatus (", "typedef AshlarStatus (");
    changed
        .iter()
        .fold(header, |header, name| header.replace(&format!("const {name} "), &format!("{name} ")))
}

/// Turns each `Out<T> name` into `T *name`.
fn with_pointers_for_results(header: &str) -> String {
    let mut parts = header.split("Out<");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |header, part| {
        let (result, rest) = part.split_once("> ").unwrap();
        format!("{header}{} *{rest}", result.replace('*', " *")).replace("* *", "**")
    })
}

/// Each function's declaration as a member, in the order of `table.rs`.
fn table(declarations: &str) -> String {
    let code = Vec::from_iter(declarations.lines().filter(|line| !line.starts_with(['/', '#'])));
    let mut members = BTreeMap::new();
    for declaration in code.join(" ").split(';') {
        let declaration = Vec::from_iter(declaration.split_whitespace()).join(" ");
        if let Some((result, rest)) = declaration.split_once("ashlar_")
            && let Some((name, parameters)) = rest.split_once('(')
            && !declaration.contains("//")
        {
            members.insert(name.to_owned(), format!("  {result}(*{name})({parameters};\n"));
        }
    }
    let source = fs::read_to_string(format!("{FOLDER}/src/table.rs")).unwrap();
    let names = source.lines().filter_map(|line| line.split_once("::ashlar_")?.1.split(' ').next());
    let listed = String::from_iter(names.map(|name| members.remove(name).expect(name)));
    assert!(members.is_empty(), "the table lacks {:?}", members.keys());
    format!(
        "// Every function above, for a mod, which does not link to the library.\n\
         typedef struct AshlarApi {{\n  size_t struct_size;\n  uint32_t version;\n{listed}}} AshlarApi;\n"
    )
}

#[test]
fn the_header_is_up_to_date() {
    let (opening, ending) = (include_str!("opening.h"), include_str!("ending.h"));
    let declarations = declarations();
    let header =
        [opening, &declarations, &table(&declarations), ending].map(str::trim).join("\n\n") + "\n";
    let path = format!("{FOLDER}/include/ashlar.h");
    if env::var_os("ASHLAR_WRITE_HEADER").is_some() {
        fs::write(&path, &header).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == header, "run this with ASHLAR_WRITE_HEADER=1");
}
