package dispatch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"usher/protocols"
)

func openWithConfig(t *testing.T, uid int) Book {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "usher")
	t.Setenv("XDG_CONFIG_HOME", filepath.Dir(folder))
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(folder+"/config.toml", []byte(`
		smtp = {host = "localhost", from = "usher@example.com"}
		destinations.ana = {mail = ["Ana <ana@example.com>"]}
		destinations.team = {mail = ["bo@example.com", "cy@example.com"], users = ["no-such-user", 54321]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	book, err := Open(uid)
	if err != nil {
		t.Fatal(err)
	}
	return book
}

func TestAnotherUserHasOnlyTheDestinationsThatNameThem(t *testing.T) {
	if got := openWithConfig(t, 54321).Choices(); !slices.Equal(got, []string{"team (mail to bo@example.com, cy@example.com)"}) {
		t.Errorf("got %q", got)
	}
	envelope, err := openWithConfig(t, os.Geteuid()).Address("ana", "Hi")
	if err != nil {
		t.Fatal(err)
	}
	item := protocols.InboxItem{Details: protocols.Details{Message: envelope}, Hash: strings.Repeat("0", 64)}
	if result := Send(t.Context(), 54321, item); result.State != protocols.ResultFailed || !strings.Contains(result.Text, "has changed") {
		t.Errorf("got %+v", result)
	}
}

func TestAnAddressNamesOnlyADestinationThatHasNoOther(t *testing.T) {
	book := openWithConfig(t, os.Geteuid())
	for to, want := range map[string]string{"ana": "ana", "ANA@example.com": "ana", "bo@example.com": "", "": "", "ana, team": ""} {
		if envelope, err := book.Address(to, "Hi"); envelope.Destination != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %+v, %v", to, envelope, err)
		}
	}
}
