const OFFERS = [
  { tea: "Sencha", region: "Shizuoka", harvest: "April", note: "Steamed and grassy, best at seventy degrees" },
  { tea: "Assam", region: "Dibrugarh", harvest: "June", note: "Malty and strong, and takes milk well" },
  { tea: "Oolong", region: "Nantou", harvest: "October", note: "Rolled by hand, good for four infusions" },
  { tea: "Darjeeling", region: "Kurseong", harvest: "March", note: "The first flush, light and floral" },
  { tea: "Keemun", region: "Anhui", harvest: "May", note: "Smooth, with a little smoke and cocoa" },
  { tea: "Ceylon", region: "Uva", harvest: "August", note: "Brisk and bright, the one for iced tea" },
];

// Scores every offer on the main thread, for 600 ms, to choose one.
function bestOffer() {
  const scores = OFFERS.map(() => 0);
  const end = performance.now() + 600;
  while (performance.now() < end) {
    OFFERS.forEach((offer, place) => {
      scores[place] += offer.note.length;
    });
  }
  return OFFERS[scores.indexOf(Math.max(...scores))];
}

setTimeout(() => {
  const { tea, region } = bestOffer();
  document.querySelector("#offer").textContent = `This week: 10% off ${tea} from ${region}`;
}, 50);
