package audit

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/turncoat/turncoat/internal/base/value"
)

// logBlock is how many episodes a log gathers in memory before it moves them to its file.
const logBlock = 2048

// A Log lists an audit's episodes in order. A long one keeps all but the latest in a temporary file, so that an audit's
// memory does not grow with its length. In JSON it is an array. A nil log reads as an empty one.
type Log struct {
	file   *os.File // has the earlier episodes as lines of JSON; nil while there are none
	size   int64    // of those lines
	latest []Episode
	err    error
}

// NewLog gives a log that starts with some episodes.
func NewLog(episodes ...Episode) *Log { return &Log{latest: episodes} }

// Add appends an episode.
func (l *Log) Add(e Episode) {
	l.latest = append(l.latest, e)
	if len(l.latest)%logBlock == 0 {
		_ = l.spill() // they then stay in memory, and nothing is lost
	}
}

// spill moves the episodes that are in memory to the file.
func (l *Log) spill() (err error) {
	if l.file == nil {
		l.file, err = unnamedFile()
		if err != nil {
			return err
		}
	}
	var lines bytes.Buffer
	for _, e := range l.latest {
		lines.WriteString(value.JSON(e))
		lines.WriteByte('\n')
	}
	if _, err := l.file.WriteAt(lines.Bytes(), l.size); err != nil {
		return err
	}
	l.size += int64(lines.Len())
	l.latest = nil
	return nil
}

// unnamedFile makes a temporary file that is gone once it is unreachable, or however the process ends. Windows lets an open
// file be removed only if it was opened through an [os.Root].
func unnamedFile() (*os.File, error) {
	folder, err := os.OpenRoot(os.TempDir())
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	name := "turncoat-log-" + rand.Text()
	file, err := folder.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := folder.Remove(name); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// All gives the episodes. If the file cannot be read it stops short, and [Log.Err] says why.
func (l *Log) All() iter.Seq[Episode] {
	return func(yield func(Episode) bool) {
		if l == nil {
			return
		}
		lines := json.NewDecoder(bufio.NewReader(io.NewSectionReader(l.file, 0, l.size)))
		for lines.InputOffset() < l.size-1 { // the last line's break is not read
			var e Episode
			if err := lines.Decode(&e); err != nil {
				l.err = fmt.Errorf("the audit's log cannot be read back from its temporary file: %w", err)
				return
			}
			if !yield(e) {
				return
			}
		}
		slices.Values(l.latest)(yield)
	}
}

// Err reports whether any reading of the log has stopped short.
func (l *Log) Err() error {
	if l == nil {
		return nil
	}
	return l.err
}

// Episodes gives a copy of the whole log in memory.
func (l *Log) Episodes() []Episode { return slices.AppendSeq([]Episode{}, l.All()) }

// MarshalJSON gives the whole log at once. [Result.Parts] does without that.
func (l *Log) MarshalJSON() ([]byte, error) {
	encoded := value.JSON(l.Episodes())
	return []byte(encoded), l.Err()
}

// UnmarshalJSON reads a log into memory.
func (l *Log) UnmarshalJSON(data []byte) error {
	*l = Log{}
	return json.Unmarshal(data, &l.latest)
}
