package ending

import "testing"

func TestBlankTextIsKnownHoweverItIsSplit(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, " \n\u00a0": true, "<think>": true, "\n<think>a </thin k> <</b>": true,
		"a": false, " <thin": false, "<thinker>": false, "<think>a<</think>": false, "a <think>": false,
	} {
		for split := range text + " " {
			var o Opening
			o.Write([]byte(text[:split]))
			o.Write([]byte(text[split:]))
			if o.Blank() != want {
				t.Errorf("%q, split at %d: blank is %t", text, split, !want)
			}
		}
	}
}
