// True stack: (core) <- mangled::geometry::step [inlined] <- mangled::geometry::run <- mangled::main
mod geometry {
    #[inline(always)]
    fn step(sum: &mut u64) {
        for i in 0..1_000_000 {
            unsafe { std::ptr::write_volatile(sum, *sum + i) };
        }
    }

    #[inline(never)]
    pub fn run() -> u64 {
        let (start, mut sum) = (std::time::Instant::now(), 0);
        while start.elapsed().as_millis() < 300 {
            step(&mut sum);
        }
        sum
    }
}

fn main() {
    println!("{}", geometry::run());
}
