"""The parts of Salt's library that formulas commonly import, written anew on top of formula."""
