// How the report looks, in PDF and in HTML. Typst's HTML export drops grids and alignment, so
// everything here is a heading, a paragraph, a figure or a table.
// Strings from content.json are shown as they are: they are never read as markup.

#let content = json("content.json")

#let on-web(web, paged) = context if target() == "html" { web } else { paged }
#let classed(name, body, tag: "span") = html.elem(tag, attrs: (class: name), body)
#let muted(body) = on-web(classed("muted", body), text(fill: luma(95), body))
#let caption(title, words) = [*#title* #words]

#let verdict-colours = (
  "supported": rgb("#d3ebe1"),
  "contradicted": rgb("#f8d9c4"),
  "depends on the reading": rgb("#faecc4"),
  "no meaningful effect": rgb("#d6e9f6"),
)
#let verdict(name) = if name == "not tested" { muted(name) } else {
  on-web(
    classed("verdict " + name.split().first(), name),
    highlight(fill: verdict-colours.at(name, default: luma(236)), extent: 1pt, name),
  )
}

#let ruled(header, rows, columns: auto, numeric: (), size: 7.5pt, inset: (x: 3.5pt, y: 2.4pt)) = {
  let is-numeric(x) = numeric.at(x, default: false)
  let mark(row) = row.enumerate().map(((x, cell)) => {
    if is-numeric(x) { classed("number", cell, tag: "div") } else { cell }
  })
  on-web(
    classed("scroll", tag: "div", table(
      columns: header.len(),
      table.header(..mark(header)),
      ..rows.map(mark).flatten(),
    )),
    {
      set text(size: size, hyphenate: false)
      set par(justify: false, leading: 0.4em)
      set table.cell(breakable: false)
      table(
        columns: if columns == auto { header.len() } else { columns },
        align: (x, y) => (if is-numeric(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
        inset: inset,
        stroke: (x, y) => (bottom: if y == 0 { 0.5pt } else { 0.25pt + luma(215) }),
        table.hline(stroke: 0.7pt),
        table.header(..header.map(strong)),
        ..rows.flatten(),
        table.hline(stroke: 0.7pt),
      )
    },
  )
}

// A caption stays with the start of its table; only long tables run over a page.
#let titled-table(title, words, body, long: false) = on-web(
  figure(body, caption: caption(title, words), kind: table),
  block(breakable: long, above: 1.3em, below: 1.3em, {
    block(sticky: true, below: 0.6em, text(size: 8.5pt, caption(title, words)))
    body
  }),
)

#let exhibit(item) = if item.kind == "figure" {
  figure(image(item.file, width: 100%, alt: item.title), caption: caption(item.title, item.caption))
} else if item.kind == "table" {
  let longest = range(item.columns.len()).map(x => calc.max(..item.rows.map(row => row.at(x).len())))
  let widths = item.columns.map(_ => auto)
  // In a crowded table the longest text wraps, so that the numbers need not.
  let texts = longest.zip(item.numeric).map(((length, numeric)) => if numeric { 0 } else { length })
  if longest.sum() > 115 and calc.max(..texts) > 25 {
    widths.at(texts.position(length => length == calc.max(..texts))) = 1fr
  }
  // A run of equal names down the first column is printed once.
  let rows = item.rows.enumerate().map(((y, row)) => {
    if y > 0 and row.first() == item.rows.at(y - 1).first() { ("",) + row.slice(1) } else { row }
  })
  titled-table(
    item.title,
    item.caption,
    ruled(item.columns, rows, columns: widths, numeric: item.numeric),
    long: item.rows.len() > 20,
  )
}

// A table that spans studies, or `otherwise` where the results hold nothing for it.
#let summary(name, otherwise: none) = if name in content.summary {
  exhibit(content.summary.at(name))
} else if otherwise != none { parbreak() + muted(emph(otherwise)) + parbreak() }

#let study-body(study) = {
  let status = [Study #raw(study.name). #study.notes.join(" ")]
  on-web(par(muted(status)), block(sticky: study.exhibits.len() > 0, muted(status)))
  for item in study.exhibits { exhibit(item) }
}
#let study(name) = study-body(content.studies.at(name))

#let authors = (zhao: "Zhao et al.", chen: "Chen et al.", unno: "Unno and Tsuruoka")

#let claims-table() = {
  let lines(items) = items.join(linebreak())
  let unbroken(words) = words.replace(" ", "\u{a0}")
  let rows = ()
  for (paper, name) in authors {
    rows.push((table.cell(colspan: 8, strong(emph(name))),))
    for claim in content.claims.filter(claim => claim.paper == paper) {
      rows.push((
        str(claim.id),
        [#claim.text #muted(unbroken("(" + claim.where + ")"))],
        claim.published,
        if claim.scale == "not tested" { muted(lines(claim.ours)) } else { lines(claim.ours) },
        muted(unbroken(claim.unit)),
        muted(lines(claim.basis)),
        verdict(claim.protocol),
        verdict(claim.scale),
      ))
    }
  }
  ruled(
    ("", "Claim", "Paper", "Ours [95% interval]", "Unit", "Basis", "At the paper’s protocol", "At the scale we ran"),
    rows,
    columns: (auto, 1fr, auto, auto, auto, 69pt, 50pt, 50pt),
    numeric: (false, false, true, true),
    size: 7.2pt,
    inset: (x: 2.2pt, y: 2.6pt),
  )
}

#let readings-table(paper) = {
  let rows = yaml("readings.yaml").at(paper).map(entry => (
    strong(entry.code),
    if "quote" in entry {
      let language = if paper == "unno" { "ja" } else { "zh" }
      [#entry.open \ #muted[#text(lang: language, entry.quote) (“#entry.translation”)]]
    } else { entry.open },
    entry.reading,
  ))
  titled-table(
    authors.at(paper) + ":",
    [what the paper leaves open, and our reading.],
    ruled(("", "Left open", "Our reading"), rows, columns: (auto, 1fr, 1fr)),
    long: true,
  )
}

#let article(title, body) = {
  set document(title: title, date: none)
  set text(font: ("Libertinus Serif", "Replay Study Quotes"), size: 10pt, lang: "en", region: "GB")
  set heading(numbering: "1.1")
  set figure(numbering: none)
  context if target() == "html" {
    html.elem("style", read("report.css").replace("QUOTES_FONT", read("quotes.base64")))
    html.elem("h1", title)
    body
  } else {
    set page(paper: "a4", margin: (x: 1.75cm, top: 1.5cm, bottom: 1.8cm), numbering: "1")
    set par(justify: true)
    show heading: set block(above: 1.4em, below: 0.8em)
    show figure: set block(above: 1.3em, below: 1.3em)
    show figure.caption: it => block(width: 100%, align(left, text(size: 8.5pt, it.body)))
    block(below: 0.9em, text(size: 16pt, weight: "bold", title))
    body
  }
}
