/** Replace these elements with their namesakes in a fresh page, and say whether one came. */
export async function refresh(url, parts) {
  let html;
  try {
    const response = await fetch(url);
    if (response.redirected) location.assign(response.url); // the sign-in is over
    if (!response.ok || response.redirected) return false;
    html = await response.text();
  } catch {
    return false;
  }
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (!fresh.isEqualNode(part)) part.replaceWith(fresh);
  }
  return true;
}
