package viewer

import (
	"cmp"
	"net/http"

	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/store"
)

func (v *viewer) episode(r *http.Request, run store.Summary) (*view, error) {
	ctx, id := r.Context(), r.PathValue("episode")
	q, err1 := parseQuery(r.URL.Query())
	e, err2 := v.db.Episode(ctx, run.ID, id)
	place, err3 := v.db.Place(ctx, run.ID, id)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	shown := &view{Page: report.Episode(e.Trace), Run: &run, List: q.suffix(store.Cursor{})}
	shown.Pager.Previous, err1 = v.neighbour(ctx, run, q, store.Cursor{Place: place, Back: true})
	shown.Pager.Next, err2 = v.neighbour(ctx, run, q, store.Cursor{Place: place})
	return shown, cmp.Or(err1, err2)
}
