"""Short, common words for passphrases. Each one drawn adds more than 10 bits."""

WORDS = """
able acid acorn acre actor adobe adult agate agent aisle alarm album alder algae alley
alloy almond aloe alpha alpine amber amulet anchor angle ankle anvil apple apricot april
apron arcade arch archer arctic arena armor aroma arrow artist ash aspen atlas atom
attic audio aunt autumn avenue avocado award axis axle bacon badge badger bagel baker
balcony ballad balloon bamboo banana banjo banner barge barley barn barrel basil basin
basket baton bay bazaar beach beacon bead beagle beam bean beard beaver beech beetle
bell belt bench berry bicycle birch biscuit bison blade blanket blaze blimp block bloom
blouse bluff board boat bobcat bolt bonfire bonnet bonus book boot border bottle boulder
bounce bowl bracket braid branch brass brave bread breeze brick bridge bright brisk
bronze brook broom brush bubble bucket buckle buffalo bugle bulb bundle bunny burrow
bush butter button cabbage cabin cable cactus cadet cafe cake calf calm camel camera
camp canal canary candle candy canoe canvas canyon cape captain caramel card cargo carol
carpet carrot cart cashew castle cattle cave cedar celery cellar cello cement chain
chair chalk channel chapel chapter charm chart cheese cheetah chef cherry chess chest
chick chili chime chimney chisel chorus cider cinema circle circus citrus city clam clay
clever cliff clinic cloak clock closet cloth cloud clover clown coach coast cobalt cobra
cocoa coconut coffee coin collar column comb comet compass condor cookie copper coral
cord cork corn corner cosmos cottage cotton couch cougar cousin coyote crab cradle crane
crater crayon cream creek crest cricket crisp crow crown crumb crystal cube cuckoo
cupcake curl curry curtain curve cushion cymbal cypress dairy daisy dance dart dawn
debut decade deck deer delta denim depot desert desk dial diamond diary diesel digit
dime diner dingo dinner dish ditch diver dock doctor dollar dolphin dome domino donkey
donut door dove dozen dragon drama drawer dream dress drift drill drizzle drum duck duet
dune dusk dust dynamo eager eagle early earth easel east echo eclipse edge editor eel
effort egret eight elbow elder elf elk elm ember emblem emerald empire emu enamel energy
engine entry envoy epic equal eraser errand essay estate evening event exit expert fable
fabric factor falcon family fancy farm fawn feast feather fence fennel fern ferret ferry
fiber fiddle field fiesta fig film filter finch finger fire fjord flag flame flannel
flash flask fleet flint float flock floor flower fluid flute foam focus fog foil folder
forest forge fork fort fossil fox frame fresh friend fringe frog frost fruit fudge fuel
funnel furnace future gadget galaxy gale galley gallon game garage garden garlic garnet
gate gauge gazebo gazelle gear gecko gem genie gentle geyser giant gift ginger giraffe
glacier glad glass glider globe glove glow glue gnome goat goblet gold golf gondola gong
goose gopher gorilla gourd gown grain granite grape graph grass gravel gravy green grid
grill grotto grove guard guava guest guide guitar gulf gull gust habit haddock hail hall
halo hamlet hammer hammock hamster handle hangar happy harbor harp harvest hatch haven
hawk hazel heart hearth heather hedge helium helmet herb hermit hero heron hickory hiker
hill hinge hippo hive hobby hockey holly honey hood hoof hook hoop horizon horn hornet
horse hotel hound house hub humble humor hunter husky hut hyena hymn ibis icicle icon
idea igloo iguana image impala inch index indigo ink inlet inn insect iris iron island
item ivory ivy jackal jacket jade jaguar jam jar jasmine javelin jazz jeans jelly jersey
jester jet jetty jewel jigsaw jingle jockey jogger joke jolly journal joy judge jug
juice july jumbo jump june jungle junior juniper jury kale karate kayak keel keen kelp
kennel kernel kestrel ketchup kettle key khaki kiln kilt kind king kiosk kitchen kite
kitten kiwi knee knight knob knot koala label lace ladder ladle lagoon lake lamb lamp
lance lane lantern lapel laptop larch lark laser lasso latch laurel lava lawn layer leaf
leather ledge leek legend lemon lemur lens lentil leopard letter lettuce level lever
library light lilac lily lime linen lion liquid list lizard llama loaf lobby lobster
locket lodge loft logic loom loop lotion lotus lounge loyal lucky lumber lunar lunch
lute lynx lyric macaw machine magic magma magnet magpie major mallet mammoth mango manor
mantle map maple marble march margin marina market marlin marmot marsh mascot mask mason
mast matrix maze meadow medal mellow melody melon memo mentor menu merit mermaid merry
mesa metal meteor metro mild milk mill mimic miner minnow mint minute mirror mist mitten
mixer moat mocha model modem mole moment monk monkey monsoon month moon moose morning
mosaic moss motel moth motor motto mound mouse movie muffin mug mule mural muscle museum
music mustard myth nacho nail napkin narrow nation nature navy neat nebula nectar needle
neon nephew nerve nest nettle network newt nickel niece night nimble nine ninja noble
nomad noodle nook noon north nose notch note nougat novel nozzle nugget number nurse
nutmeg nylon oak oar oasis oat oboe ocean ocelot octave octopus office olive omega
omelet onion onyx opal open opera optic oracle orange orbit orca orchard orchid organ
origin oriole osprey ostrich otter ounce outfit outpost oval oven owl oxygen oyster
ozone paddle page pagoda paint palace palm pancake panda panel pansy panther pantry
papaya paper parade parcel park parrot parsley party pasta pastry pasture patch path
patio peach peacock peanut pear pearl pebble pecan pedal pelican pencil penguin penny
peony pepper perch petal pewter phone photo piano pickle picnic pier pigeon pillar
pillow pilot pine pipe pirate pitcher pivot pixel pizza planet plank plant plate plaza
plum plume pocket poem polar polka pollen poncho pond pony poodle pool popcorn poplar
poppy porch portal possum poster potato pouch powder prairie pretzel prince prism prize
proud prune pudding puddle puffin pulley pulse puma pumpkin pupil puppet puppy purple
purse puzzle pyramid quail quaint quarry quartz queen quest quick quiet quill quilt
quince quiver quiz quota rabbit raccoon racket radar radio radish raft rail rain raisin
rake rally ramp ranch ranger rapid raven ravine razor realm recipe record reed reef
relay relic remedy rescue resin rhino rhubarb rhyme rhythm ribbon rice riddle ridge ring
ripple river road robe robin robot rocket rodeo roof rookie rooster root rope rose rotor
round rover royal rubber ruby rudder rug rugby ruler runway rustic rye saddle safari
saffron saga sage sailor salad salmon salsa salt sample sandal sapling sardine satchel
satin sauce sauna scale scarf scene school scone scoop scooter scout screen scroll seal
season seed sentry sequel sesame seven shadow shark shawl sheep shelf shell sheriff
shield ship shirt shore shovel shrimp shrub sierra signal silk silver singer siren
sister skate sketch skillet skunk sky slate sled sleeve slipper slope sloth smile smoke
snack snail snow soap soccer sock soda sofa solar sonic sonnet sorbet soup south spade
spark sparrow spear sphere spice spider spinach spiral splash sponge spoon spring sprout
spruce square squash squid stable stage stair stamp star statue steam steel stem stew
stone stool stork storm story stove straw stream street string studio sugar summer
summit sunny sunset supper surf swamp swan sweater swift swing symbol syrup table taco
tadpole tailor talent tandem tango tape tapir target tassel tavern taxi teacher teal
teapot temple tempo tennis tent terrace thatch thimble thistle thorn thread throne thumb
thunder ticket tide tiger tile timber tinsel toad toast toffee tofu token tomato tonic
topaz torch tornado toucan towel tower town tractor trail train tram tray treaty trellis
trench tribe tripod trolley trophy trout trowel truck truffle trumpet trunk tuba tulip
tuna tundra tunnel turkey turnip turret turtle tusk tutor tweed twig twin typhoon
ukulele umber umpire uncle unicorn uniform union unit upland upper urban urchin urn
usher utopia vacuum valley valve vanilla vapor vase vault vector velvet vendor veranda
verse vessel vest video villa village vine vinegar vinyl viola violet violin viper visor
vista vitamin vivid voice volcano volume vortex vowel voyage wafer waffle wagon waiter
wallaby wallet walnut walrus waltz wand warm wasabi wasp watch water wave wax weasel
weaver wedge west whale wharf wheat wheel whisk whistle wicker widget wild willow window
wing winter wire wisdom wizard wok wolf wombat wonder wool world wreath wren wrench
wrist writer xenon yacht yak yam yard yarn year yeast yellow yeti yew yodel yoga yogurt
yolk young yucca zeal zebra zenith zephyr zero zest zigzag zinc zinnia zipper zodiac
zone zoo zoom
""".split()
