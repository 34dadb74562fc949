//! Draws the plot of each family for its rustdoc: `cargo run -p variate-extras --example plots`.

use std::error::Error;

use plotters::prelude::*;
use variate::ndarray::{Array, Axis};
use variate::prelude::{AnyDistribution, DType, RawDistribution, Stream};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Points = Vec<(f64, f64)>;

/// A family on each line: its name, the range of the axis, and sets of parameters.
const SUBJECTS: &str = include_str!("subjects.txt");
const COLOURS: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115)];

/// `a=1 b=[2,3]`.
fn build(family: &str, params: &str) -> Result<AnyDistribution> {
    let members: Vec<_> =
        params.split(' ').map(|param| format!("\"{}", param.replace('=', "\":"))).collect();
    Ok(AnyDistribution::from_json(&format!(
        r#"{{"family":"{family}","params":{{{}}}}}"#,
        members.join(",")
    ))?)
}

fn has_masses(d: &AnyDistribution) -> bool {
    d.support().is_discrete() || matches!(d.support(), variate::Support::Atoms(_))
}

/// What the axes show, and the curve.
fn curve(d: &AnyDistribution, (low, high): (f64, f64)) -> Result<(&'static str, Points)> {
    let steps = if has_masses(d) {
        (high - low) as usize
    } else if d.event_shape().is_empty() {
        100
    } else {
        40
    };
    let (x, width) = (Array::linspace(low, high, steps + 1), (high - low) / steps as f64);
    let (label, heights) = match (d.event_shape().len(), d.name()) {
        (0, _) => ("x", d.prob(&x)?.into_array::<f64>()?.into_iter().collect()),
        (_, "unnormalized_multinomial") => {
            let counts = Array::from_shape_fn((x.len(), 2), |(i, j)| [x[i], high - x[i]][j]);
            ("x[0], of six in all", d.prob(counts)?.into_array::<f64>()?.into_iter().collect())
        }
        // One element's distribution, from seeded draws.
        (rank, name) => {
            // Each element of a copula is uniform, so only a difference shows the dependence.
            let (count, is_copula) = (400_000, name.ends_with("_copula"));
            let draws =
                d.sample(&mut Stream::new(1), count)?.cast(DType::F64)?.into_array::<f64>()?;
            let element = if is_copula {
                &draws.index_axis(Axis(1), 0) - &draws.index_axis(Axis(1), 1)
            } else if rank == 1 {
                draws.index_axis_move(Axis(1), 0)
            } else {
                draws.index_axis_move(Axis(1), 1).index_axis_move(Axis(1), 0)
            };
            let mut heights = vec![0.0; x.len()];
            for bin in element
                .iter()
                .map(|draw| ((draw - low) / width).round())
                .filter(|bin| (0.0..=steps as f64).contains(bin))
            {
                heights[bin as usize] += 1.0 / (count as f64 * width);
            }
            if !has_masses(d) {
                // The support may end in the middle of an outer bin.
                (heights[0], heights[steps]) = (f64::NAN, f64::NAN);
            }
            (if is_copula { "x[0] - x[1]" } else { ["x[0]", "x[1, 0]"][rank - 1] }, heights)
        }
    };
    Ok((
        label,
        x.into_iter().zip(heights).filter(|point: &(f64, f64)| point.1.is_finite()).collect(),
    ))
}

fn plot(family: &str, range: (f64, f64), sets: &[&str]) -> Result<String> {
    let all = sets.iter().map(|params| build(family, params)).collect::<Result<Vec<_>>>()?;
    let curves = all.iter().map(|d| curve(d, range)).collect::<Result<Vec<_>>>()?;
    let is_mass = has_masses(&all[0]);
    // A pole is cut off, and the legend gets room.
    let height = |points: &Points| {
        points[if is_mass { 0..points.len() } else { 3..points.len() - 3 }]
            .iter()
            .fold(0.0, |top, point| point.1.max(top))
    };
    let (top, margin) = (
        curves.iter().map(|curve| height(&curve.1)).fold(0.0, f64::max) * 1.1,
        if is_mass { 0.5 } else { 0.0 },
    );
    let mut text = String::new();
    {
        let page = SVGBackend::with_string(&mut text, (440, 190 + 16 * sets.len() as u32))
            .into_drawing_area();
        page.fill(&WHITE)?;
        let (above, legend) = page.split_vertically(186);
        let mut chart = ChartBuilder::on(&above)
            .margin(8)
            .x_label_area_size(32)
            .y_label_area_size(48)
            .build_cartesian_2d(range.0 - margin..range.1 + margin, 0.0..top)?;
        let (font, tidy) =
            (("sans-serif", 14), |x: &f64| format!("{}", (x * 1e3).round() / 1e3 + 0.0));
        chart
            .configure_mesh()
            .disable_mesh()
            .x_labels(if is_mass { 7.min((range.1 - range.0) as usize + 1) } else { 7 })
            .y_labels(4)
            .label_style(font)
            .x_label_formatter(&tidy)
            .y_label_formatter(&tidy)
            .x_desc(curves[0].0)
            .y_desc(if is_mass { "mass" } else { "density" })
            .draw()?;
        for (i, ((_, points), colour)) in curves.into_iter().zip(COLOURS).enumerate() {
            if is_mass {
                let shift = 0.24 * (i as f64 - (sets.len() - 1) as f64 / 2.0);
                let stems = points
                    .iter()
                    .filter(|point| point.1 > top / 200.0)
                    .map(|&(x, y)| vec![(x + shift, 0.0), (x + shift, y)]);
                chart.draw_series(
                    stems.map(|stem| PathElement::new(stem, colour.stroke_width(3))),
                )?;
            } else {
                chart.draw_series(LineSeries::new(
                    points.into_iter().filter(|point| point.1 <= top),
                    colour.stroke_width(2),
                ))?;
            }
            legend.draw_text(
                &sets[i].replace(' ', ", "),
                &font.into_font().color(&colour),
                (56, 16 * i as i32),
            )?;
        }
        page.present()?;
    }
    // Markdown takes it for a block of HTML if the first tag has a line to itself, and none is blank.
    Ok(text.replace('\n', "").replace(r#" opacity="1""#, "").replacen('>', ">\n", 1) + "\n")
}

fn main() -> Result<()> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/plots");
    std::fs::create_dir_all(folder)?;
    for line in SUBJECTS.lines() {
        let fields: Vec<_> = line.split(" | ").collect();
        let (low, high) = fields[1].split_once("..").ok_or("a range is written `0..1`")?;
        std::fs::write(
            format!("{folder}/{}.svg", fields[0]),
            plot(fields[0], (low.parse()?, high.parse()?), &fields[2..])?,
        )?;
    }
    Ok(())
}
