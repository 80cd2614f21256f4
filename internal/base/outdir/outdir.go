// Package outdir writes a command's files to a folder, and loses nothing that was there.
//
// A manifest in the folder holds the hash of each file that was written. A file is ours while it has that hash. Any
// other file is the user's, and is neither replaced nor removed, and nor is a file that the command reads.
//
// A command opens its folder, withdraws the older reports, claims the names that it may write, and only then starts its
// work. It adds its files as they are made, and commits them together.
package outdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/turncoat/turncoat/internal/base/document"
)

// A Kind says what becomes of a file when the folder is used again.
type Kind string

const (
	// A Report describes one run. It is deleted when the next run starts, so that it is never taken for that run's.
	Report Kind = "report"
	// A Result is for later commands to read, and may have been paid for. It stays until another run commits, and is
	// then moved to the folder [Earlier].
	Result Kind = "result"
	// An Export is a Result that can be made again, so no copy is kept when a new one takes its name.
	Export Kind = "export"
)

// A Folder is one run's use of a folder. Names in it are relative, with forward slashes.
type Folder struct {
	path    string
	inputs  []fs.FileInfo
	claimed []string
	added   []file
}

// Open starts a run's use of a folder, which need not exist yet. It changes nothing.
func Open(path string) *Folder { return &Folder{path: filepath.Clean(path)} }

// Spare declares files that the run reads. They are known by identity, so a link to one is as good as its path.
func (f *Folder) Spare(paths ...string) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil {
			f.inputs = append(f.inputs, info)
		}
	}
}

// IsInput reports whether a name leads to a file that the run reads.
func (f *Folder) IsInput(name string) bool {
	info, err := os.Stat(f.at(name))
	return err == nil && slices.ContainsFunc(f.inputs, func(input fs.FileInfo) bool { return os.SameFile(input, info) })
}

// Withdraw deletes the reports of the earlier run, but for those that were edited or that this run reads.
func (f *Folder) Withdraw() error {
	var failures []error
	for _, e := range f.ours() {
		if e.Kind == Report && !f.IsInput(e.Name) {
			failures = append(failures, f.remove(e.Name))
		}
	}
	return errors.Join(failures...)
}

// Claim declares names that the run may write, and gives the error of [Folder.Check]. An earlier result that has one of
// these names does not outlast the commit, even if the run writes nothing in its place.
func (f *Folder) Claim(patterns ...string) error {
	f.claimed = append(f.claimed, patterns...)
	return f.Check(patterns...)
}

// Check gives an error for each name that the run may not write. A name may be a pattern of [path.Match].
func (f *Folder) Check(patterns ...string) error {
	var names []string
	for _, pattern := range patterns {
		matches, err := fs.Glob(os.DirFS(f.path), pattern)
		if err != nil {
			return err
		}
		names = append(append(names, pattern), matches...)
	}
	slices.Sort(names)
	return f.refusals(slices.Compact(names))
}

// CheckInputs is [Folder.Check] for files that the user has agreed to replace: only an input is refused.
func (f *Folder) CheckInputs(names ...string) error {
	for _, name := range names {
		if f.IsInput(name) {
			return f.refuse(name, "the command reads this file, and it would be written over", "give --out another folder")
		}
	}
	return nil
}

func (f *Folder) refusals(names []string) error {
	recorded := f.recorded()
	var refusals []error
	for _, name := range names {
		err := notAFolder(filepath.Dir(f.at(name)))
		if err != nil {
			return err
		}
		refusals = append(refusals, f.refusal(name, recorded))
	}
	return errors.Join(refusals...)
}

func (f *Folder) refusal(name string, recorded []entry) error {
	const fix = "move or delete it, or give --out another folder"
	_, err := os.Lstat(f.at(name))
	switch {
	case err != nil: // nothing is there, or else the folder cannot be written either
		return nil
	case f.IsInput(name):
		return f.CheckInputs(name)
	case slices.ContainsFunc(recorded, func(e entry) bool { return e.Name == name && f.holds(e) }):
		return nil
	case slices.ContainsFunc(recorded, func(e entry) bool { return e.Name == name }):
		return f.refuse(name, "this file was edited since Turncoat wrote it, and would be written over", fix)
	}
	return f.refuse(name, "this file would be written over, and Turncoat has no record of writing it", fix)
}

func (f *Folder) refuse(name, cause, fix string) error {
	return &document.Error{File: f.at(name), Cause: cause, Fix: fix}
}

// Add holds a file for the commit.
func (f *Folder) Add(kind Kind, name string, data []byte) { f.AddStream(kind, name, Writing(data)) }

// AddStream is [Folder.Add] for a file that is too large to hold in memory. The commit calls write.
func (f *Folder) AddStream(kind Kind, name string, write func(io.Writer) error) {
	f.added = append(f.added, file{entry: entry{Name: name, Kind: kind}, write: write})
}

// Discard drops the files that were added and not committed.
func (f *Folder) Discard() { f.added = nil }

// A Move says where an earlier result went.
type Move struct{ From, To string }

// Commit puts the added files in place of the earlier run's. If one cannot be written, as on a full disk, nothing changes.
//
// A run that reads a result in the folder builds on the earlier run. That run's results then stay, but for claimed ones.
func (f *Folder) Commit() ([]Move, error) {
	ours := f.ours()
	buildsOn := slices.ContainsFunc(ours, func(e entry) bool { return e.Kind != Report && f.IsInput(e.Name) })
	return f.commit(ours, func(e entry) bool {
		return !f.IsInput(e.Name) && (e.Kind == Report || !buildsOn || f.isClaimed(e.Name))
	})
}

// Extend is [Folder.Commit] for files that belong beside the earlier run's, which stay.
func (f *Folder) Extend() ([]Move, error) {
	return f.commit(f.ours(), func(entry) bool { return false })
}

func (f *Folder) isClaimed(name string) bool {
	return slices.ContainsFunc(f.claimed, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // Claim has reported a bad pattern
		return matches
	})
}

// commit first does all that takes space, and then only renames and removes. The manifest goes first and lists the files
// of both runs, and the old files leave before the new ones arrive. So wherever the process is killed, the folder holds no
// mixture, and no file of ours that is not on record.
func (f *Folder) commit(ours []entry, outdated func(entry) bool) ([]Move, error) {
	files := f.added
	f.added = nil
	staging, err := stage(f.path, files)
	if err != nil {
		return nil, err
	}
	defer staging.discard()

	var names []string
	var written []entry
	for _, file := range files {
		names = append(names, file.Name)
		written = append(written, file.entry)
	}
	err = f.refusals(names) // the user may have saved a file during the run
	if err != nil {
		return nil, err
	}
	err = f.record(slices.Concat(ours, written))
	if err != nil {
		return nil, err
	}

	var moves []Move
	for _, e := range ours {
		replaced := slices.Contains(names, e.Name)
		switch {
		case slices.Contains(written, e), !replaced && !outdated(e), !f.holds(e):
			continue
		case e.Kind == Report, e.Kind == Export && replaced:
			err = f.remove(e.Name)
		default:
			var move Move
			move, err = f.setAside(e.Name, e.Hash)
			moves = append(moves, move)
		}
		if err != nil {
			return nil, err
		}
	}
	return moves, staging.install()
}

// Earlier is the folder, within an output folder, that keeps the results of earlier runs.
const Earlier = ".turncoat-earlier"

// setAside moves a file to [Earlier]. Its new name ends in its hash, so that it takes the place of no other.
func (f *Folder) setAside(name, hash string) (Move, error) {
	move := Move{From: f.at(name), To: f.at(fmt.Sprintf("%s/%s.%.12s", Earlier, name, hash))}
	err := os.MkdirAll(filepath.Dir(move.To), folderMode)
	if err != nil {
		return move, err
	}
	err = os.Rename(move.From, move.To)
	f.tidy(name)
	return move, err
}

func (f *Folder) remove(name string) error {
	err := os.Remove(f.at(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	f.tidy(name)
	return err
}

// tidy removes the subfolder that a file has left, if that is now empty.
func (f *Folder) tidy(name string) {
	parent := path.Dir(name)
	info, err := os.Lstat(f.at(parent))
	if parent != "." && err == nil && info.IsDir() {
		_ = os.Remove(f.at(parent)) // it fails if anything is left
	}
}

func (f *Folder) at(name string) string { return filepath.Join(f.path, filepath.FromSlash(name)) }
