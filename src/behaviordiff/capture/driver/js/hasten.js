// Ends the animations that would end within a wait, since a page may time something by one.
({ withinMs }) => {
  for (const animation of bd.animations(withinMs)) animation.finish();
}
