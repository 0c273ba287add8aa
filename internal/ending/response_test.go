package ending

import "testing"

func TestClosingName(t *testing.T) {
	for _, tt := range []struct {
		name, status string
		troubled     bool
		want         string
	}{
		{"completed", "completed", false, ""},
		{"done", "failed", true, ""},
		{"completed", "incomplete", true, "incomplete"},
		{"completed", "failed", false, "failed"},
		{"completed", "cancelled", false, "cancelled"},
		{"failed", "cancelled", false, ""},
		{"incomplete", "completed", false, "completed"},
		{"incomplete", "completed", true, ""},
		{"completed", "", false, ""},
	} {
		if got := ClosingName(tt.name, tt.status, tt.troubled); got != tt.want {
			t.Errorf("%+v: got %q", tt, got)
		}
	}
}
