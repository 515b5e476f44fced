package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"usher/protocols"
)

// SetWork names the folder that the seat's workspace is a copy of. copied says
// that the copy has just been made.
func (s *Seat) SetWork(ctx context.Context, work protocols.Work, copied bool) error {
	_, err := exchange[struct{}](ctx, s.client, http.MethodPut, s.path+"/work?copied="+strconv.FormatBool(copied), work)
	return err
}

// Sync brings the folder's changes into the workspace. tar has the whole folder:
// each folder before its entries, and those in the order of their names.
// prefer is empty, or says whose version of a conflict holds.
func (s *Seat) Sync(ctx context.Context, prefer string, tar io.Reader) (done protocols.Sync, err error) {
	header := http.Header{"Content-Type": {"application/x-tar"}}
	return fetch[protocols.Sync](ctx, s.client, http.MethodPost, s.path+"/work/sync?prefer="+url.QueryEscape(prefer), header, io.NopCloser(tar))
}

// RecordCheck tells the ledger whether the seat's folder was untouched during a run.
func (s *Seat) RecordCheck(ctx context.Context, check protocols.FolderCheck) error {
	_, err := exchange[struct{}](ctx, s.client, http.MethodPost, s.path+"/work/checks", check)
	return err
}

// ProposalOptions choose a proposal.
type ProposalOptions struct {
	// At is a commit's number or a branch's name; by default, the files as they are.
	At string
	// Names leaves the patches out.
	Names bool
}

// Proposal returns what an apply would change in the seat's folder.
func (s *Seat) Proposal(ctx context.Context, o ProposalOptions) (protocols.Proposal, error) {
	query := url.Values{"at": {o.At}, "names": {strconv.FormatBool(o.Names)}}
	return exchange[protocols.Proposal](ctx, s.client, http.MethodGet, s.path+"/proposal?"+query.Encode(), nil)
}

// ProposedFiles returns the regular files of a commit's proposal as a tar stream,
// in its order: as they are to be, or as they were before.
func (s *Seat) ProposedFiles(ctx context.Context, commit int64, before bool) (io.ReadCloser, error) {
	query := url.Values{"at": {strconv.FormatInt(commit, 10)}, "before": {strconv.FormatBool(before)}}
	return s.client.open(ctx, http.MethodGet, s.path+"/proposal/files?"+query.Encode(), nil, nil)
}

// RecordApply tells the daemon of a step of an apply.
func (s *Seat) RecordApply(ctx context.Context, event protocols.ApplyEvent) error {
	_, err := exchange[struct{}](ctx, s.client, http.MethodPost, s.path+"/proposal/events", event)
	return err
}

// Offer lists the seat's proposal in the inbox. The item has no ID if the proposal
// is empty, or has been denied.
func (s *Seat) Offer(ctx context.Context) (protocols.InboxItem, error) {
	return exchange[protocols.InboxItem](ctx, s.client, http.MethodPost, s.path+"/proposal/offer", nil)
}

// OfferAll is Offer for each seat in which no run is at work.
func (c *Client) OfferAll(ctx context.Context) error {
	_, err := exchange[struct{}](ctx, c, http.MethodPost, "/proposals/offer", nil)
	return err
}

// ProposalOf returns just what the approval of a request for "apply" would change, or fails.
func (c *Client) ProposalOf(ctx context.Context, item protocols.InboxItem) (protocols.Proposal, error) {
	asked := item.Details.Apply
	p, err := c.Seat(item.Seat).Proposal(ctx, ProposalOptions{At: strconv.FormatInt(asked.Commit, 10)})
	if err == nil && p.Hash != asked.Hash {
		return protocols.Proposal{}, protocols.Errorf(protocols.Denied, "%s is out of date, and cannot be applied; `usher inbox` lists the seat's proposal anew", item.ID)
	}
	return p, err
}
