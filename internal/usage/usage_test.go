package usage

import "testing"

func TestAdd(t *testing.T) {
	reported, guessed := Tokens{1, 2, 3, 4, 5, false}, Tokens{10, 20, 30, 40, 50, true}
	want := Tokens{11, 22, 33, 44, 55, true}
	if a, b := reported.Add(guessed), guessed.Add(reported); a != want || b != want {
		t.Errorf("got %+v and %+v, want %+v", a, b, want)
	}
	if got := reported.Add(Tokens{}); got != reported {
		t.Errorf("adding nothing gives %+v", got)
	}
}

func TestEstimateRoundsUp(t *testing.T) {
	for size, want := range map[int64]int64{0: 0, 1: 1, 4: 1, 5: 2, 4000: 1000} {
		if got := Estimate(size); got != want {
			t.Errorf("Estimate(%d) = %d, want %d", size, got, want)
		}
	}
}
