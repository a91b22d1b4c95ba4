export interface Options {
  /** By default, EVALSITE_URL. */
  url?: string;
  /** By default, EVALSITE_API_KEY. */
  apiKey?: string;
  timeoutMs?: number;
  retries?: number;
}

export interface Row {
  id: number;
  position: number;
  inputs: Record<string, any>;
  expected: any;
}

/** One of `itemPosition` and `scenarioId`, and one of `output` and `error`. */
export interface Output {
  itemPosition?: number;
  scenarioId?: number;
  /** Text, any JSON value, or a promise of one. */
  output?: unknown;
  error?: string;
  repetition?: number;
  toolCalls?: object[];
  agentRunId?: string;
  scores?: Record<string, number | boolean | null>;
  scoreErrors?: Record<string, string>;
  metadata?: Record<string, unknown>;
  cost?: number;
  latencyMs?: number;
  tokens?: number;
}

export interface Ingest {
  dataset: string;
  outputs: Iterable<Output | Promise<Output>> | AsyncIterable<Output>;
  name?: string;
  evaluatorIds?: string[];
  /** As the REST API spells them, such as `{ check: "latency", max_ms: 800 }`. */
  scorers?: Record<string, unknown>[];
  judge?: { provider?: string; credentialId?: string; model: string; rubric?: string };
  systemVersionLabel?: string;
  datasetVersion?: number;
  baseline?: string | null;
  prompt?: string;
  version?: number;
  model?: string;
  limit?: number;
  /** Whether to wait until it is scored. By default, true. */
  wait?: boolean;
}

export interface Column {
  id: string;
  label: string;
  total: number;
  passed: number;
  failed: number;
  errored: number;
  unscored: number;
  missing: number;
  passRate: number | null;
  meanScore: number | null;
}

export interface Comparison {
  grade: "improvement" | "regression" | "tradeoff" | "tie" | null;
  refused: string | null;
  incomplete: boolean;
  certain: boolean;
  sentence: string;
  changed: string[];
  counts: Record<"regressed" | "improved" | "unchanged" | "new" | "removed" | "notComparable", number>;
  passRate: Record<"baseline" | "candidate" | "delta" | "se" | "low" | "high" | "p", number | null>;
}

export interface Experiment {
  id: string;
  name: string;
  url: string;
  status: "pending" | "running" | "completed" | "stopped" | "failed";
  dataset: string;
  datasetVersion: number;
  systemVersionLabel: string | null;
  columns: Column[];
  verdict: Comparison | null;
}

export interface Message {
  role: string;
  content: any;
  [key: string]: unknown;
}

export interface Prompt {
  name: string;
  version: number;
  versionHash: string;
  messages: Message[];
  model: string;
  params: Record<string, any>;
  variables: string[];
  /** The messages, with each `{{name}}` replaced once by its value. */
  compile(values?: Record<string, unknown>): Message[];
}

export class EvalsiteError extends Error {
  /** Null if the server gave no reply. */
  status: number | null;
  /** The server's messages, by field. */
  fields: Record<string, string[]>;
  /** Whether the same request may work later. */
  unavailable: boolean;
}

/** An OpenTelemetry span context to answer one row under. Live evals leave its trace alone. `traceId` is the output's `agentRunId`. */
export function experimentTrace(): { traceId: string; spanId: string; traceFlags: number; isRemote: boolean };

export class Evalsite {
  constructor(options?: Options);
  experiments: {
    ingest(request: Ingest): Promise<Experiment>;
    get(id: string): Promise<Experiment>;
    /** The experiment once it has ended, be it completed, stopped or failed. */
    wait(id: string): Promise<Experiment>;
  };
  datasets: {
    /** The rows of that version, or else the rows as they are now. */
    rows(name: string, options?: { version?: number }): Promise<Row[]>;
  };
  prompts: {
    /** By default, the version labelled production. It is cached, and still served while the server is down. */
    get(name: string, options?: { label?: string; version?: number; maxAgeMs?: number }): Promise<Prompt>;
  };
}
