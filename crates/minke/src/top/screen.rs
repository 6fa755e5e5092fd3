//! The view in a terminal.

use std::time::{Duration, Instant};

use indicatif::{DecimalBytes, HumanCount};
use minke_capture::Timestamp;
use minke_engine::By;
use minke_output::{inert, iso_time};
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row, Table, Tabs};
use ratatui::{DefaultTerminal, Frame};

use super::{HEADINGS, Source, View, cells};
use crate::Failure;

const REFRESH: Duration = Duration::from_secs(1);
const FIRST_REFRESH: Duration = Duration::from_millis(200);
const BAR_WIDTH: usize = 10;
/// A worker's number, bar and percentage.
const LOAD_WIDTH: u16 = 22;

struct Screen {
    by: By,
    title: String,
    accent: Style,
    /// Rates are those between these two.
    views: [View; 2],
}

/// Returns when the user quits.
pub fn watch(
    source: &mut dyn Source,
    by: By,
    limit: Option<usize>,
    colour: bool,
) -> Result<(), Failure> {
    let first = source.view(by, 0)?;
    let accent = if colour { Style::new().fg(Color::Cyan) } else { Style::new() };
    let mut screen = Screen { by, title: String::new(), accent, views: [first.clone(), first] };
    let outcome = ratatui::try_init()
        .map_err(Failure::from)
        .and_then(|mut terminal| screen.follow(&mut terminal, source, limit));
    ratatui::restore();
    outcome
}

impl Screen {
    fn follow(
        &mut self,
        terminal: &mut DefaultTerminal,
        source: &mut dyn Source,
        limit: Option<usize>,
    ) -> Result<(), Failure> {
        let mut due = Instant::now() + FIRST_REFRESH;
        loop {
            self.title = source.title();
            let view = source.view(self.by, limit.unwrap_or(terminal.size()?.height.into()))?;
            if Instant::now() >= due {
                due = Instant::now() + REFRESH;
                self.views.swap(0, 1);
                self.views[1] = view;
            } else {
                self.views[1].ranking = view.ranking;
            }
            terminal.draw(|frame| self.draw(frame))?;
            if event::poll(due.saturating_duration_since(Instant::now()))?
                && let Some(key) = event::read()?.as_key_press_event()
            {
                let step = match key.code {
                    KeyCode::Char('q') | KeyCode::Esc => return Ok(()),
                    KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Ok(()),
                    KeyCode::Tab | KeyCode::Right => 1,
                    KeyCode::BackTab | KeyCode::Left => By::NAMED.len() - 1,
                    _ => 0,
                };
                self.by = By::NAMED[(self.by as usize + step) % By::NAMED.len()].1;
            }
        }
    }

    fn draw(&self, frame: &mut Frame) {
        let (view, area) = (&self.views[1], frame.area());
        let loads = self.loads();
        let loads = Vec::from_iter(
            loads
                .chunks((area.width / LOAD_WIDTH).max(1).into())
                .map(|row| Line::from(row.concat())),
        );
        let heights = [2, (loads.len() as u16).min(area.height / 4), 2].map(Constraint::Length);
        let [head, workers, tabs, talkers, alerts] =
            Layout::vertical(heights.into_iter().chain([Constraint::Fill(2), Constraint::Fill(1)]))
                .areas(area);
        let rule = |title: String| {
            Block::new().borders(Borders::TOP).border_style(Style::new().dim()).title(title)
        };

        let title = Line::from(vec![
            Span::styled("minke top  ", self.accent.bold()),
            inert(&self.title).into(),
            "  tab: next kind  q: quit".dim(),
        ]);
        frame.render_widget(Paragraph::new(vec![title, self.rates().into()]), head);
        frame.render_widget(Paragraph::new(loads), workers);
        let since =
            iso_time(Timestamp::default().plus_seconds(view.ranking.since)).replace('T', " ");
        let kinds = Tabs::new(By::NAMED.map(|(name, _)| name))
            .select(self.by as usize)
            .highlight_style(self.accent.reversed());
        frame.render_widget(kinds.block(rule(format!("Talkers since {since:.19} UTC "))), tabs);
        frame.render_widget(self.table(), talkers);
        let lines = Vec::from_iter(view.alerts.iter().map(|alert| Line::from(inert(alert))));
        frame.render_widget(Paragraph::new(lines).block(rule("Recent alerts ".into())), alerts);
    }

    fn rate(&self, before: f64, now: f64) -> f64 {
        ((now - before) / (self.views[1].seconds - self.views[0].seconds)).max(0.0)
    }

    fn rates(&self) -> String {
        let [before, now] = &self.views;
        let rate = |count: fn(&View) -> u64| self.rate(count(before) as f64, count(now) as f64);
        format!(
            "{} packets/s  {:.1} Mbit/s  {} drops/s  │  in all {} packets, {}, {} dropped",
            HumanCount(rate(|view| view.packets) as u64),
            rate(|view| view.bytes) * 8e-6,
            HumanCount(rate(|view| view.drops) as u64),
            HumanCount(now.packets),
            DecimalBytes(now.bytes),
            HumanCount(now.drops),
        )
    }

    fn loads(&self) -> Vec<Vec<Span<'static>>> {
        let load = |(index, (&before, &now)): (usize, (&f64, &f64))| {
            let share = self.rate(before, now).min(1.0);
            vec![
                format!("{:>4} ", format!("w{index}")).into(),
                self.bar(share),
                format!(" {:>3.0}%  ", 100.0 * share).into(),
            ]
        };
        self.views[0].workers.iter().zip(&self.views[1].workers).enumerate().map(load).collect()
    }

    fn bar(&self, share: f64) -> Span<'static> {
        let filled = (share.clamp(0.0, 1.0) * BAR_WIDTH as f64).round() as usize;
        Span::styled("█".repeat(filled) + &"·".repeat(BAR_WIDTH - filled), self.accent)
    }

    fn table(&self) -> Table<'_> {
        let ranking = &self.views[1].ranking;
        let row = |key: String, cells: [String; 4], share: Span<'static>| {
            Row::new(
                [Line::from(key)]
                    .into_iter()
                    .chain(cells.map(|cell| Line::from(cell).right_aligned()))
                    .chain([share.into()]),
            )
        };
        let share = |packets: u64| self.bar(packets as f64 / ranking.packets.max(1) as f64);
        let rows = ranking
            .top
            .iter()
            .map(|talker| row(inert(&talker.key), cells(talker), share(talker.packets)));
        let widths = [Constraint::Fill(1)]
            .into_iter()
            .chain([13, 9, 10, 10, BAR_WIDTH as u16].map(Constraint::Length));
        Table::new(rows, widths)
            .header(row(self.by.name().into(), HEADINGS.map(String::from), "share".into()).bold())
    }
}
