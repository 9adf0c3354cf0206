// What the pages that deal one card at a time have in common.
import { $ } from "../base/requests.js";

const RELOAD_MS = 1000;

/** Set an element's text, unless it is the same: a screen reader repeats a live region whenever it is set. */
export function say(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

/**
 * A function that calls `fetchMore` for as long as `wantsMore`, one call at a time, and tries again after a failure.
 * `report` hears after each call what went wrong, or "".
 */
export function loader({ wantsMore, fetchMore, report }) {
  let loading = false;
  return async function load() {
    if (loading) return;
    loading = true;
    try {
      while (wantsMore()) {
        await fetchMore();
        report("");
      }
    } catch (error) {
      report(error.message);
      setTimeout(load, RELOAD_MS);
    }
    loading = false;
  };
}
