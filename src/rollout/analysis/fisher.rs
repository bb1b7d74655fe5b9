//! Fisher's exact test.

/// It holds the logarithms of the factorials, up to the number of stores compared.
pub struct Fisher(Vec<f64>);

impl Fisher {
    pub fn new(stores: usize) -> Self {
        let mut logarithms = vec![0.0];
        let mut sum = 0.0;
        for factor in 1..=stores {
            sum += (factor as f64).ln();
            logarithms.push(sum);
        }
        Self(logarithms)
    }

    /// The chance that this many of the holders of a trait fail, or more, if failures fall at random.
    pub fn at_least(&self, hits: usize, holders: usize, failed: usize) -> f64 {
        let all = self.0.len() - 1;
        let exactly = |hits: usize| {
            let ways =
                self.log_choose(holders, hits) + self.log_choose(all - holders, failed - hits);
            (ways - self.log_choose(all, failed)).exp()
        };
        (hits..=holders.min(failed)).map(exactly).sum()
    }

    /// The logarithm of the number of ways to pick `some` of `all`.
    fn log_choose(&self, all: usize, some: usize) -> f64 {
        self.0[all] - self.0[some] - self.0[all - some]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_p_value_is_that_of_the_lady_tasting_tea() {
        assert!((Fisher::new(8).at_least(4, 4, 4) - 1.0 / 70.0).abs() < 1e-12);
        assert!((Fisher::new(8).at_least(3, 4, 4) - 17.0 / 70.0).abs() < 1e-12);
    }
}
