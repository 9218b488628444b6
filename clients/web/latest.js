/** A task this young may finish, so that a slider in motion still shows results. */
const GRACE_MS = 250;

/** @typedef {(signal: AbortSignal) => Promise<void>} Task */

/** Runs one task at a time, and only the newest of those that wait. */
export class Latest {
  /** @type {AbortController | undefined} */
  #running;
  /** @type {Task | undefined} */
  #waiting;
  #isYoung = false;
  #timer = 0;
  #onError;

  /** @param {(error: unknown) => void} onError hears only of tasks that are still wanted */
  constructor(onError) {
    this.#onError = onError;
  }

  /** @param {Task} task */
  run(task) {
    this.#waiting = task;
    if (!this.#isYoung) this.#advance();
  }

  stop() {
    this.#waiting = undefined;
    this.#running?.abort();
    this.#isYoung = false;
    clearTimeout(this.#timer);
  }

  get hasNewer() {
    return this.#waiting !== undefined;
  }

  #advance() {
    const task = this.#waiting;
    this.#isYoung = false;
    if (!task) return;
    this.stop();
    const { signal } = this.#running = new AbortController();
    this.#isYoung = true;
    this.#timer = setTimeout(() => this.#advance(), GRACE_MS);
    task(signal)
      .catch((error) => signal.aborted || this.hasNewer || this.#onError(error))
      .finally(() => signal.aborted || this.#advance());
  }
}
