//! Line icons on a 24-unit grid, and the logo. Icons are decoration: words always go with them.

use leptos::prelude::*;

#[derive(Clone, Copy)]
pub enum Icon {
    Alert,
    Back,
    Bolt,
    Book,
    Braces,
    Chart,
    Check,
    Circle,
    Clock,
    Copy,
    Cross,
    Flag,
    Gate,
    Gauge,
    Globe,
    Info,
    Key,
    Layers,
    Leave,
    Link,
    List,
    Lock,
    Menu,
    Pause,
    People,
    Plus,
    Radar,
    Repeat,
    Search,
    Shield,
    Slash,
    Spinner,
    Target,
}

impl Icon {
    pub fn view(self) -> AnyView {
        let class = if matches!(self, Self::Spinner) { "icon spin" } else { "icon" };
        view! { <svg class=class viewBox="0 0 24 24" aria-hidden="true"><path d=self.outline() /></svg> }
            .into_any()
    }

    fn outline(self) -> &'static str {
        match self {
            Self::Alert => "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2",
            Self::Back => "m14 6-6 6 6 6",
            Self::Bolt => "M13 3 5 13.5h6L10 21l9-11h-6z",
            Self::Book => "M5 19V6a2 2 0 0 1 2-2h12v13H7a2 2 0 0 0 0 4h12M9 8.5h6",
            Self::Braces => "M9 4C4 4 9 12 4 12c5 0 0 8 5 8M15 4c5 0 0 8 5 8-5 0 0 8-5 8",
            Self::Chart => "M4 4v16h16M8 15l4-5 3 3 5-6",
            Self::Check => "m5 12.5 4.5 4.5L19 7.5",
            Self::Circle => "M12 5a7 7 0 1 0 0 14 7 7 0 0 0 0-14",
            Self::Clock => "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7.5V12l3 2",
            Self::Copy => "M9 9h11v11H9zM5.5 15H4V4h11v1.5",
            Self::Cross => "m6 6 12 12M18 6 6 18",
            Self::Flag => "M5 21V4h14l-3 4.5 3 4.5H5",
            Self::Gate => "M5 21V5M2.5 21h5M5 7h16v5H5M11 7l-2 5M17 7l-2 5",
            Self::Gauge => "M5 19a9 9 0 1 1 14 0M12 14l4-5",
            Self::Globe => {
                "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18"
            }
            Self::Link => "m10 14 4-4M11 7l2-2a4.2 4.2 0 0 1 6 6l-2 2M13 17l-2 2a4.2 4.2 0 0 1-6-6l2-2",
            Self::Info => "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 11v5.5M12 7.7v.2",
            Self::Key => "M8 11.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M11.3 12.7 20 4M16.5 7.5l3 3",
            Self::Layers => "m12 4 9 5-9 5-9-5zM3 14.5l9 5 9-5",
            Self::Leave => "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
            Self::List => "m4 6 1.5 1.5L8 5M12 6.5h8M4 12l1.5 1.5L8 11M12 12.5h8M5 18.5h2M12 18.5h8",
            Self::Lock => "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
            Self::Menu => "M4 6h16M4 12h16M4 18h16",
            Self::Pause => "M9 6v12M15 6v12",
            Self::People => {
                "M9 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M3 21a6 6 0 0 1 12 0M17 5a4 4 0 0 1 0 6M18 16l3 5"
            }
            Self::Plus => "M12 5v14M5 12h14",
            Self::Radar => "M21 12a9 9 0 1 1-9-9M16.5 12A4.5 4.5 0 1 1 12 7.5M12 12l7-7",
            Self::Repeat => "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4v4.5h-4.5",
            Self::Search => "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l4.5 4.5",
            Self::Shield => "M12 3 5 6v6c0 4 3 7 7 9 4-2 7-5 7-9V6z",
            Self::Slash => "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M5.7 5.7l12.6 12.6",
            Self::Spinner => "M20 12a8 8 0 1 1-8-8",
            Self::Target => "M12 5a7 7 0 1 0 0 14 7 7 0 0 0 0-14M12 2v6M12 16v6M2 12h6M16 12h6",
        }
    }
}

#[component]
pub fn Brand() -> AnyView {
    view! {
        <span class="brand">
            <svg viewBox="0 0 32 32" aria-hidden="true">
                <rect width="32" height="32" rx="7" />
                <path d="M7 8h4v3.5h3V8h4v3.5h3V8h4v9c0 4.3-3.9 7.2-9 9-5.1-1.8-9-4.7-9-9z" />
            </svg>
            "Parapet"
        </span>
    }
    .into_any()
}
