export const PATIENCE = 4000; // milliseconds, after which the service counts as not answering

/** Replace these elements with those of the same ID in a fresh page, and say whether it loaded. */
export async function refresh(url, parts, { mayLeave = true } = {}) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE) });
    if (response.redirected && mayLeave) location.reload(); // the sign-in is over, as it will say
    if (!response.ok || response.redirected) return false;
    replace(parts, await response.text());
    return true;
  } catch {
    return false;
  }
}

/** A link that has the focus keeps it, so that a keyboard does not lose its place. */
export function replace(parts, html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (fresh.isEqualNode(part)) continue;
    const focused = part.contains(document.activeElement) && document.activeElement;
    part.replaceWith(fresh);
    if (!focused?.href) continue;
    const row = document.getElementById(focused.closest("[id]").id) ?? fresh;
    const links = [...row.querySelectorAll("a")];
    (links.find((link) => link.href === focused.href) ?? links[0])?.focus({ preventScroll: true });
  }
}
