//! The keys of a store's YAML.

use crate::config::keys::Action;
use crate::port::inspect::About;
use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::yaml::Yaml;
use crate::tui::app::scroll::Scroll;
use crate::tui::app::state::App;
use crate::tui::jobs::Job;

impl App {
    pub(super) fn open_yaml(&mut self) {
        let Some(item) = self.board.current() else {
            return;
        };
        let mut objects = self.objects_of_the_store(|_| true);
        let pods = self.pods();
        objects.extend(pods.iter().map(|pod| About::of("Pod", &pod.meta)));
        objects.push(About::new("Node", &item.name));
        self.show_yaml(objects);
    }

    fn show_yaml(&mut self, objects: Vec<About>) {
        if let Some(first) = objects.first() {
            self.start_job(Job::Yaml(first.clone()));
        }
        self.mode = Mode::Yaml(Box::new(Yaml {
            objects,
            found: None,
            scroll: Scroll::new(0),
        }));
    }

    pub(super) fn press_in_yaml(&mut self, mut yaml: Box<Yaml>, press: Press) {
        if press.is_back() || press.action == Some(Action::Yaml) {
            return;
        }
        match press.action {
            Some(Action::NextZone) => yaml.objects.rotate_left(1),
            Some(Action::PreviousZone) => yaml.objects.rotate_right(1),
            action => {
                self.scroll(&yaml.scroll, action);
                self.mode = Mode::Yaml(yaml);
                return;
            }
        }
        self.show_yaml(yaml.objects);
    }
}
