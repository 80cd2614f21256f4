package outdir

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// Manifest is the name of the file that records what was written to its folder.
const Manifest = ".turncoat-files.json"

type manifest struct {
	Version int     `json:"version"`
	Files   []entry `json:"files"`
}

// An entry records one writing of a file. The file may have been edited, replaced or deleted since.
type entry struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	Hash string `json:"sha256"`
}

// recorded reads the manifest. One that is missing or damaged vouches for nothing, which leaves every file the user's.
func (f *Folder) recorded() []entry {
	data, err := os.ReadFile(f.at(Manifest))
	if err != nil {
		return nil
	}
	var m manifest
	err = json.Unmarshal(data, &m)
	if err != nil || m.Version != 1 {
		return nil
	}
	return slices.DeleteFunc(m.Files, func(e entry) bool { return !filepath.IsLocal(e.Name) })
}

// ours lists the files that are still as they were written.
func (f *Folder) ours() []entry {
	return slices.DeleteFunc(f.recorded(), func(e entry) bool { return !f.holds(e) })
}

func (f *Folder) holds(e entry) bool {
	hash := hashOf(f.at(e.Name))
	return hash != "" && hash == e.Hash
}

// hashOf is empty for all but a plain file that can be read. Turncoat writes no links.
func hashOf(path string) string {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	if err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (f *Folder) record(entries []entry) error {
	slices.SortFunc(entries, func(x, y entry) int { return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Hash, y.Hash)) })
	data, err := json.MarshalIndent(manifest{Version: 1, Files: slices.Compact(entries)}, "", "  ")
	if err != nil {
		return err
	}
	staging, err := stage(f.path, []file{{entry: entry{Name: Manifest}, write: Writing(append(data, '\n'))}})
	if err != nil {
		return err
	}
	defer staging.discard()
	return staging.install()
}
