package outdir

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
)

// Differing gives the path of one of some files whose place is taken by anything else. It is empty if there is none.
func Differing(folder string, files map[string][]byte) string {
	f := Open(folder)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, err := os.Lstat(f.at(name))
		if err == nil && hashOf(f.at(name)) != fmt.Sprintf("%x", sha256.Sum256(files[name])) {
			return f.at(name)
		}
	}
	return ""
}

// WriteDraft writes files that are the user's from the start, such as a team to edit. They stay off the manifest, so no
// later run replaces or removes them. If one cannot be written, nothing changes.
//
// Whether to go on when [Differing] finds a file is for the caller to decide. That file is then moved to [Earlier].
// Only their user can read the files that are named as private.
func WriteDraft(folder string, files map[string][]byte, private ...string) error {
	var drafts []file
	for _, name := range slices.Sorted(maps.Keys(files)) {
		drafts = append(drafts, file{entry: entry{Name: name}, write: Writing(files[name]), private: slices.Contains(private, name)})
	}
	staging, err := stage(folder, drafts)
	if err != nil {
		return err
	}
	defer staging.discard()
	f := Open(folder)
	for _, draft := range drafts {
		_, err := os.Lstat(f.at(draft.Name))
		if err != nil || f.holds(draft.entry) {
			continue
		}
		suffix := hashOf(f.at(draft.Name))
		if suffix == "" { // a link or a folder
			suffix = rand.Text()
		}
		_, err = f.setAside(draft.Name, suffix)
		if err != nil {
			return err
		}
	}
	return staging.install()
}
