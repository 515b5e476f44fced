// What the Go side sends. See protocols/ and steps.go.

type Box = [x: number, y: number, width: number, height: number];

interface Seat {
  id: string;
  name: string;
  size: [number, number];
  windows: number;
  held?: { by: string; via: string; since: string };
  activity?: { pointer: [number, number]; do: string; target?: string; box?: Box };
}

interface InboxItem {
  id: string;
  seat: string;
  for: string;
  text: string;
  hosts?: string[];
  details?: {
    apply?: { folder: string; added: number; changed: number; removed: number };
    candidate?: { name: string; about?: string; system?: string };
    packages?: { names: string; about: string; count: number; size: number };
    message?: { destination: string; via: string; from?: string; to: string; subject?: string };
  };
  result?: { state: string; text?: string };
  created: string;
  hash: string;
}

interface FileState {
  type: string;
  mode?: string;
  size?: number;
  target?: string;
}

interface FileChange {
  path: string;
  before?: FileState;
  after?: FileState;
  patch?: string;
  no_patch?: string;
}

interface Proposal {
  changes: FileChange[];
  left_out?: { path: string; why: string }[];
  left_out_count: number;
}

interface Run {
  id: string;
  seat: string;
  seat_id: string;
  task: string;
  model?: string;
  started: string;
  ended?: string;
  running: boolean;
  reason?: string;
  calls: number;
}

interface Step {
  seq: number;
  time: string;
  seat: string;
  run: string;
  call: string;
  kind: string;
  label: string;
  words: string;
  outcome?: string;
  failed?: boolean;
  ms?: number;
  detail?: string;
  frame?: number;
  windows?: { title: string; app: string; focused: boolean }[];
}

interface Frame {
  size: [number, number];
  patches: { box: Box; png: string }[];
}

interface Replay {
  run: Run;
  steps: Step[];
  frames: Frame[];
}

interface News {
  seats?: Seat[];
  inbox?: InboxItem[];
  step?: Step;
}

/** A part of the page, which draws itself anew from the state. */
interface View {
  element: HTMLElement;
  update(): void;
  close?(): void;
}
